#include "shards/packing.hpp"

#include <gmock/gmock.h>

#include <map>
#include <set>

namespace landfall::shards {
namespace {

enum class Light : std::uint8_t { red, amber, green };

struct Lamp {
  Light light = Light::red;
  bool is_on = false;
};

using Choice = std::variant<int, std::string>;

TEST(Packing, RefusesEveryTruncation) {
  using Value = std::tuple<std::vector<Lamp>, std::map<std::string, std::vector<int>>,
                           std::optional<double>, Choice>;
  const Bytes bytes =
      pack(Value{{{Light::green, true}, {}}, {{"a", {1, 2}}, {"b", {}}}, 1.5, "text"});
  EXPECT_EQ(pack(unpack<Value>(bytes)), bytes);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(unpack<Value>(bytes.substr(0, size)), OutOfStep) << size;
  }
}

TEST(Packing, RefusesACountThatTheBytesCannotHold) {
  // Times eight, the third wraps around to eight.
  for (const std::size_t count :
       {std::size_t{100}, std::size_t{1} << 40U, (std::size_t{1} << 61U) + 1, ~std::size_t{0}}) {
    const Bytes bytes = pack(count) + Bytes(64, '\0');
    EXPECT_THROW(unpack<std::string>(bytes), OutOfStep) << count;
    EXPECT_THROW(unpack<std::vector<double>>(bytes), OutOfStep) << count;
    EXPECT_THROW(unpack<std::vector<std::string>>(bytes), OutOfStep) << count;
    EXPECT_THROW(unpack<std::set<int>>(bytes), OutOfStep) << count;
    EXPECT_THROW(unpack<std::vector<std::monostate>>(bytes), OutOfStep) << count;
  }
}

TEST(Packing, RefusesABoolThatIsNeitherTrueNorFalse) {
  EXPECT_TRUE(unpack<bool>("\1"));
  EXPECT_THROW(unpack<bool>("\2"), OutOfStep);
  EXPECT_THROW(unpack<std::optional<char>>("\2a"), OutOfStep);
  EXPECT_THROW(unpack<std::vector<Lamp>>(pack(std::size_t{1}) + "\1\2"), OutOfStep);
}

TEST(Packing, RefusesAnEnumeratorWithoutAName) {
  EXPECT_EQ(unpack<Light>("\2"), Light::green);
  EXPECT_THROW(unpack<Light>("\3"), OutOfStep);
  EXPECT_THROW(unpack<Light>("\xff"), OutOfStep);
  EXPECT_THROW(unpack<std::vector<Lamp>>(pack(std::size_t{1}) + "\3\1"), OutOfStep);
}

TEST(Packing, RefusesAnAlternativeThatTheVariantLacks) {
  const Bytes text = pack(std::string("text"));
  EXPECT_EQ(unpack<Choice>(pack(std::size_t{1}) + text), Choice("text"));
  EXPECT_THROW(unpack<Choice>(pack(std::size_t{2}) + text), OutOfStep);
  EXPECT_THROW(unpack<Choice>(pack(std::variant_npos) + text), OutOfStep);
}

}  // namespace
}  // namespace landfall::shards
