#include "tests/support/input_files.h"
#include "tests/workloads/import/onnx_model.h"

namespace fxsim {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string refusal_of(const OnnxModel& model) {
  return refusal([&] { model.import(); });
}

LayerParameters<float> first_parameters(const ImportedNetwork& network) { return network.weights.value().at(0); }

// conv, relu, max pool, x.view(x.size(0), -1), dropout, linear and log-softmax, with an open batch.
OnnxModel small_cnn() {
  OnnxModel m({0, 1, 8, 6});
  m.node("Conv", {"x", m.floats("features.0.weight", {2, 1, 3, 1}), m.floats("b", {2})},
         {{"pads", {1, 0, 1, 0}}, {"strides", {2, 1}}});
  m.node("Relu", {m.last()});
  m.last_node().set_name("/features/features.1/Relu");
  const std::string maps = m.node("MaxPool", {m.last()}, {{"kernel_shape", {2, 2}}, {"strides", {2, 2}}});
  m.node("Gather", {m.node("Shape", {maps}), m.integers({0}, true)});
  m.node("Unsqueeze", {m.last(), m.integers({0})});
  m.node("Concat", {m.last(), m.integers({-1})}, {{"axis", {0}}});
  m.node("Dropout", {m.node("Reshape", {maps, m.last()})});
  m.node("Gemm", {m.last(), m.floats("3.weight", {5, 12})}, {{"transB", {1}}});
  m.node("LogSoftmax", {m.last()}, {{"axis", {1}}});
  return m;
}

TEST(Onnx, AChainGivesItsLayersAndNames) {
  const ImportedNetwork network = small_cnn().import();
  std::vector<std::string> names;
  std::vector<MapShape> shapes;
  for (const Layer& layer : network.layers) {
    names.push_back(layer.name);
    shapes.push_back(layer.output);
  }
  EXPECT_THAT(names, ElementsAre("features.0", "features.1.relu", "pool1", "fc_3"));
  EXPECT_THAT(shapes, ElementsAre(MapShape{2, 4, 6}, MapShape{2, 4, 6}, MapShape{2, 2, 3}, MapShape{5}));
  EXPECT_EQ(first_parameters(network), (LayerParameters<float>{{1, 2, 3, 4, 5, 6}, {1, 2}}));
  EXPECT_FALSE(network.layers[3].bias);
  EXPECT_THAT(network.notes, ElementsAre(HasSubstr("Dropout")));
}

TEST(Onnx, EachWayToWriteADenseLayerGivesTheSameParameters) {
  const LayerParameters<float> expected{{1, 3, 5, 2, 4, 6}, {1, 2}};
  OnnxModel matmul({1, 3});
  matmul.node("Add", {matmul.floats("b", {2}), matmul.node("MatMul", {"x", matmul.floats("w", {3, 2})})});
  EXPECT_EQ(first_parameters(matmul.import()), expected);

  OnnxModel turned({1, 3});
  turned.node("Transpose", {turned.floats("w", {2, 3}, expected.weights)});
  turned.node("Gemm", {"x", turned.last(), turned.floats("b", {1, 2})});
  EXPECT_EQ(first_parameters(turned.import()), expected);

  OnnxModel scaled({1, 3});
  scaled.node("Gemm", {"x", scaled.floats("w", {2, 3}, {2, 6, 10, 4, 8, 12}), scaled.floats("b", {2}, {-0.25, -0.5})},
              {{"transB", {1}}});
  scaled.attribute("alpha").set_f(0.5);
  scaled.attribute("beta").set_f(-4);
  EXPECT_EQ(first_parameters(scaled.import()), expected);
}

TEST(Onnx, HalfPrecisionWeightsAreWidened) {
  OnnxModel m({1, 3});
  onnx::TensorProto& weights = m.tensor("w", {3, 1}, onnx::TensorProto::FLOAT16);
  for (const int bits : {0x3c00, 0xc100, 0x0001}) weights.add_int32_data(bits);
  m.node("MatMul", {"x", "w"});
  EXPECT_THAT(first_parameters(m.import()).weights, ElementsAre(1, -2.5, 0x1p-24));
}

TEST(Onnx, ExternalDataIsReadAndCountsInTheChecksum) {
  const InputFolder folder;
  const auto import_from = [&](const std::string& location, const std::vector<float>& values) {
    OnnxModel m({1, 2});
    onnx::TensorProto& weights = m.tensor("w", {2, 1}, onnx::TensorProto::FLOAT);
    weights.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const char* key : {"location", "offset"}) weights.add_external_data()->set_key(key);
    weights.mutable_external_data(0)->set_value(location);
    weights.mutable_external_data(1)->set_value("4");
    m.node("MatMul", {"x", "w"});
    folder.write("m.data", {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
    return import_onnx(m.bytes(), folder.path() / "m.onnx");
  };
  EXPECT_THAT(first_parameters(import_from("m.data", {9, 7, 8})).weights, ElementsAre(7, 8));
  EXPECT_NE(import_from("m.data", {9, 7, 8}).sha256, import_from("m.data", {9, 7, 6}).sha256);
  EXPECT_THAT(import_from("m.data", {9, 7}).weights_fault, HasSubstr("m.data, which is cut short"));
  EXPECT_THAT(import_from("other.data", {9, 7, 8}).weights_fault, HasSubstr("other.data, which is missing"));
  EXPECT_THAT(import_from("../m.data", {9, 7, 8}).weights_fault, HasSubstr("outside the model's folder"));
  EXPECT_THAT(import_from("m.data", {9, 7, NAN}).weights_fault, HasSubstr("NaN"));
}

TEST(Onnx, PaddingAtTheEndAloneIsAPoolingThatRoundsUp) {
  OnnxModel m({1, 1, 8, 8});
  m.node("Pad", {m.node("Relu", {"x"}), m.integers({0, 0, 0, 0, 0, 0, 1, 1})});
  m.node("MaxPool", {m.last()}, {{"kernel_shape", {3, 3}}, {"strides", {2, 2}}});
  const Layer pool = m.import().layers.at(1);
  EXPECT_TRUE(pool.ceil);
  EXPECT_EQ(pool.output, (MapShape{1, 4, 4}));
}

TEST(Onnx, APadBeforeAnAverageCounts) {
  OnnxModel m({1, 1, 8, 8});
  m.node("Pad", {"x"}, {{"pads", {0, 0, 1, 2, 0, 0, 1, 2}}});
  m.node("AveragePool", {m.last()}, {{"kernel_shape", {3, 3}}});
  EXPECT_EQ(m.import().layers.at(0).window, (Window{{3, 1, 1}, {3, 1, 2}}));
}

TEST(Onnx, TheInputCanBeReshapedOrLeftOpen) {
  OnnxModel flat({2, 12});
  flat.node("ReduceMean", {flat.node("Reshape", {"x", flat.integers({-1, 3, 2, 2})})}, {{"axes", {-1, -2}}});
  EXPECT_EQ(flat.import().input, (MapShape{3, 2, 2}));

  OnnxModel open({0, 3, 0, 0});
  open.node("GlobalAveragePool", {"x"});
  EXPECT_THAT(refusal_of(open), HasSubstr("input=["));
  EXPECT_EQ(import_onnx(open.bytes(), "m.onnx", MapShape{3, 5, 7}).layers.at(0).window.taps(), 35);
}

TEST(Onnx, WhatCannotBeExpressedIsRefusedByName) {
  struct Case {
    std::string op;
    OnnxModel::Attributes attributes;
    std::string cause;
  };
  const std::vector<Case> cases = {
      {"Sigmoid", {}, "operator is not supported"},
      {"Conv", {{"dilations", {2, 2}}}, "dilations [2, 2]"},
      {"Conv", {{"pads", {0, 0, 1, 1}}}, "asymmetric pads [0, 0, 1, 1]"},
      {"Conv", {{"strides", {0, 1}}}, "strides [0, 1]"},
      {"Conv", {{"novelty", {1}}}, "'novelty'"},
      {"Conv", {{"group", {2}}}, "do not fit"},
      {"Gemm", {{"transA", {1}}}, "transA"},
      {"MatMul", {}, "flatten it first"},
      {"Add", {}, "only as the bias"},
      {"Mul", {}, "constant operand"},
      {"AveragePool", {{"kernel_shape", {3, 3}}, {"pads", {1, 1, 1, 1}}}, "count_include_pad"},
      {"ReduceMean", {{"axes", {1}}}, "axes [1]"},
      {"Flatten", {{"axis", {2}}}, "keep the batch"},
      {"Softmax", {{"axis", {1}}}, "axis 1"},
  };
  for (const Case& c : cases) {
    OnnxModel m({1, 2, 8, 8});
    m.node(c.op, {"x", c.op == "ReduceMean" ? "" : m.floats("w", {2, 2, 3, 3})}, c.attributes);
    EXPECT_THAT(refusal_of(m), AllOf(HasSubstr("m.onnx: " + c.op + " node 't1'"), HasSubstr(c.cause)));
  }
}

TEST(Onnx, StepsThatWouldBeLostAreRefused) {
  OnnxModel softmax({1, 4});
  softmax.node("Relu", {softmax.node("Softmax", {"x"})});
  EXPECT_THAT(refusal_of(softmax), HasSubstr("only at the end"));

  OnnxModel pad({1, 1, 4, 4});
  pad.node("MaxPool", {pad.node("Pad", {"x", pad.integers({0, 0, 1, 1, 0, 0, 1, 1})})}, {{"kernel_shape", {3, 3}}});
  EXPECT_THAT(refusal_of(pad), HasSubstr("zeros may be the maximum"));

  OnnxModel shared({1, 2});
  const std::string product = shared.node("MatMul", {"x", shared.floats("w", {2, 2})});
  shared.node("Add", {product, shared.node("Add", {product, shared.floats("b", {2})})});
  EXPECT_THAT(refusal_of(shared), HasSubstr("only as the bias"));
}

TEST(Onnx, DamagedFilesAreReadOrRefusedInOneLine) {
  const std::string bytes = small_cnn().bytes();
  EXPECT_THAT(refusal([&] { import_onnx(bytes.substr(0, bytes.size() / 2), "m.onnx"); }), HasSubstr("cut short"));
  EXPECT_THAT(refusal([] { import_onnx("PK\3\4", "m.onnx"); }), HasSubstr("torch.onnx.export"));
  SplitMix64 random(1);
  for (int i = 0; i < 3000; ++i) {
    EXPECT_THAT(refusal([&] { import_onnx(mutated(bytes, random), "m.onnx"); }),
                testing::AnyOf("(accepted)", testing::StartsWith("m.onnx: ")));
  }
}

}  // namespace
}  // namespace fxsim
