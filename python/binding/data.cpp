#include "binding.h"
#include "core/matrix.h"
#include "perceptron/generators.h"
#include "perceptron/pipeline.h"

namespace perceptron::binding {
namespace {

/// With a schema, the rows are read by its plan.
template <class Source>
Dataset read(const Source& source, const ReadOptions& options, const Schema* schema,
             bool labelled) {
  if (schema == nullptr) return read_dataset(source, options);
  return read_dataset(source, *schema, labelled ? Labelled::kYes : Labelled::kNo, options);
}

Frame frame_of(const py::list& columns, bool named) {
  Frame frame{.named = named};
  for (const py::handle& column : columns) {
    const auto [name, cells] = column.cast<std::pair<std::string, py::object>>();
    Frame::Cells& own = frame.columns.emplace_back(name);
    if (THPVariable_Check(cells.ptr())) {
      own.numbers = cells.cast<at::Tensor>();
    } else {
      own.words = cells.cast<std::vector<std::string>>();
    }
  }
  return frame;
}

}  // namespace

void bind_data(py::module_& m) {
  py::class_<ReadOptions>(m, "ReadOptions")
      .def(py::init())
      .def_readwrite("label", &ReadOptions::label)
      .def_readwrite("ignore", &ReadOptions::ignore)
      .def_readwrite("keep", &ReadOptions::keep)
      .def_readwrite("categorical", &ReadOptions::categorical)
      .def_readwrite("text", &ReadOptions::text)
      .def_readwrite("group", &ReadOptions::group)
      .def_readwrite("positive", &ReadOptions::positive)
      .def_readwrite("header", &ReadOptions::header)
      .def_readwrite("labels_file", &ReadOptions::labels_file)
      .def_readwrite("encoding", &ReadOptions::encoding)
      .def_readwrite("skip_lines", &ReadOptions::skip_lines)
      .def_readwrite("lines", &ReadOptions::lines)
      .def_property(
          "decimal", [](const ReadOptions& /*own*/) { return ""; },
          [](ReadOptions& own, const std::string& name) {
            own.decimal =
                OptionType::one_of({"point", "comma"}).checked(name) == "point" ? '.' : ',';
          });
  py::class_<Schema>(m, "Schema")
      .def_readonly("classes", &Schema::classes)
      .def_readonly("against_rest", &Schema::against_rest)
      .def_property_readonly("label", [](const Schema& own) { return own.label.name; });
  py::class_<Frame>(m, "Frame").def(py::init(&frame_of));
  py::class_<Dataset>(m, "Dataset")
      .def_readonly("x", &Dataset::x)
      .def_readonly("y", &Dataset::y)
      .def_readonly("schema", &Dataset::schema)
      .def_readonly("notes", &Dataset::notes);
  m.def("read", &read<Frame>, ReleaseGil());
  m.def("read", &read<std::filesystem::path>, ReleaseGil());
  m.def(
      "from_arrays",
      [](const at::Tensor& x, const at::Tensor& y, const std::vector<std::string>& classes) {
        Dataset data = Dataset::from_tensors(x, y);
        data.schema.classes = classes;
        return data;
      },
      ReleaseGil());
  m.def(
      "rows_like",
      [](const at::Tensor& x, const MaybeTensor& y, const Schema& schema) {
        return Dataset::from_tensors(x, y.value_or(at::Tensor()), schema);
      },
      ReleaseGil());

  m.def("csr_matrix", [](const at::Tensor& offsets, const at::Tensor& columns,
                         const at::Tensor& values, int64_t features) {
    return detail::csr_matrix(offsets, columns.to(offsets.dtype()), values, features);
  });
  m.def("make_blobs", &make_blobs);
  m.def("make_xor", &make_xor);
  m.def("make_moons", &make_moons);
  m.def("make_circles", &make_circles);
  m.def("make_teacher",
        [](int64_t rows, uint64_t seed, int64_t features, double gap, uint64_t teacher_seed) {
          return make_teacher(rows, seed, {features, gap, teacher_seed});
        });
}

}  // namespace perceptron::binding
