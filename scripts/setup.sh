# Sourced by the other scripts. All that it prints goes to stderr, and it never changes directory.
set -euo pipefail
unset CDPATH

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
environment=$root/.env

# create_environment FILE FOLDER: does nothing if FOLDER was made from this very FILE.
create_environment() {
  local file=$1 folder=$2 manager
  cmp -s "$file" "$folder/.made-from" && return
  manager=$(type -P micromamba || type -P mamba || type -P conda) || {
    echo "perceptron: install micromamba, mamba or conda, put it on PATH, and run this again." >&2
    exit 1
  }
  echo "Creating ${folder#"$root"/} from ${file#"$root"/} ..." >&2
  rm -rf "$folder"
  "$manager" env create --yes --quiet --prefix "$folder" --file "$file" >&2 </dev/null
  cp "$file" "$folder/.made-from"
}

# build TARGET...
build() {
  cmp -s "$root/environment.yml" "$environment/.made-from" || rm -f "$build/CMakeCache.txt"
  create_environment "$root/environment.yml" "$environment"
  mkdir -p "$build"
  local log=$build/configure.log
  local PATH=$environment/bin:$PATH
  # Once CI has asked for warnings as errors, they stay on.
  if [[ ! -f $build/CMakeCache.txt || ! -f $build/build.ninja ]] ||
    { [[ ${CI:-} == true ]] && ! grep -q '^PERCEPTRON_WERROR:BOOL=true' "$build/CMakeCache.txt"; }; then
    echo "Building. The first time takes a few minutes." >&2
    env -u CXXFLAGS -u LDFLAGS cmake -S "$root" -B "$build" -G Ninja \
      -DCMAKE_PREFIX_PATH="$environment" -DCMAKE_CXX_COMPILER="$environment/bin/c++" \
      -DCMAKE_CXX_COMPILER_LAUNCHER="$environment/bin/ccache" \
      -DPERCEPTRON_TESTS=ON -DPERCEPTRON_WERROR="${CI:-false}" >"$log" 2>&1 ||
      { cat "$log" >&2; exit 1; }
  fi
  # One job per core: Ninja's two extra jobs only add to the memory that LibTorch's headers take.
  ninja -C "$build" -j "$(getconf _NPROCESSORS_ONLN)" "$@" </dev/null |
    sed -u -e '/^ninja: \(Entering\|no work\)/d' -e '/Re-checking globbed/d' >&2
}

# Makes build/env-python, puts it first on PATH, and installs this checkout's wheel there.
python_environment() {
  local folder=$build/env-python
  mkdir -p "$build"
  { cat "$root/environment.yml"; grep '^  - ' "$root/python/environment.yml"; } >"$folder.yml"
  create_environment "$folder.yml" "$folder"
  export PATH=$folder/bin:$PATH
  local pip=(python -m pip --quiet --disable-pip-version-check)
  rm -rf "$folder/wheel"
  CMAKE_BUILD_PARALLEL_LEVEL=$(getconf _NPROCESSORS_ONLN) CXX=$folder/bin/c++ "${pip[@]}" wheel \
    --no-build-isolation --no-deps --no-index \
    --config-settings=cmake.define.PERCEPTRON_WERROR="${CI:-false}" \
    --config-settings=build-dir="$folder/wheel-build" --wheel-dir "$folder/wheel" "$root" >&2
  "${pip[@]}" install --root-user-action=ignore --force-reinstall --no-deps --no-index "$folder"/wheel/*.whl >&2
}
