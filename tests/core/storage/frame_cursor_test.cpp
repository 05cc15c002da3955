// Checks that FrameCursor decodes frames, and that it says where a frame is damaged.
#include "engine/core/storage/frame_cursor.hpp"

#include <gmock/gmock.h>

#include "engine/core/storage/catalog_reader.hpp"

namespace recount::test {
namespace {

// A journal named "j", whose frames are built from tick records that have no transitions.
struct FrameCursorTest : testing::Test {
  journal::Commit ticks(int count) {
    core::FrameBuilder builder(catalog, strings);
    for (; count > 0; --count) builder.add({.type = RecordType::tick}, {});
    return builder.take();
  }

  std::vector<std::uint64_t> sequences_from(Sequence from) {
    std::vector<std::uint64_t> sequences;
    std::vector<core::Transition> transitions;
    cursor.scan(from, [&](const journal::Frame& /*frame*/) {
      while (!cursor.at_end()) sequences.push_back(number(cursor.next(transitions).sequence));
      return true;
    });
    return sequences;
  }

  static auto throws_damage(const std::string& message) {
    return testing::ThrowsMessage<DamageError>(testing::StrEq(message));
  }

  journal::Journal log{journal::make_temp_store(), "j"};
  core::Catalog catalog = core::read_catalog(log, Rules());
  core::StringPool strings;
  core::FrameCursor cursor{log, catalog, strings};
};

TEST_F(FrameCursorTest, StartsWithTheFrameThatHoldsTheRecord) {
  for (const int count : {2, 3, 1}) log.append(ticks(count));
  EXPECT_THAT(sequences_from(Sequence{4}), testing::ElementsAre(3, 4, 5, 6));
}

TEST_F(FrameCursorTest, ReportsBadEventsAtTheFirstRecordOfTheFrame) {
  log.append(ticks(2));
  journal::Commit truncated = ticks(3);
  truncated.events.pop_back();
  log.append(truncated);
  EXPECT_THAT([&] { sequences_from(Sequence::none); },
              throws_damage("j: damaged: record 3: the data is truncated"));
  EXPECT_FALSE(cursor.is_open());
}

TEST_F(FrameCursorTest, ReportsBadTransitionsOnceAtTheirOwnRecord) {
  journal::Commit truncated = ticks(3);
  truncated.transitions.pop_back();
  log.append(truncated);
  EXPECT_THAT([&] { sequences_from(Sequence::none); },
              throws_damage("j: damaged: record 3: the data is truncated"));
}

TEST_F(FrameCursorTest, AddsTheLocationToAnErrorFromTheVisitor) {
  log.append(ticks(3));
  const auto fail = [](const journal::Frame& /*frame*/) -> bool { throw DamageError("bad"); };
  const auto locate = [](const journal::Frame& frame) { return frame.last(); };
  EXPECT_THAT([&] { cursor.scan(Sequence::none, fail); },
              throws_damage("j: damaged: record 1: bad"));
  EXPECT_THAT([&] { cursor.scan(Sequence::none, fail, locate); },
              throws_damage("j: damaged: record 3: bad"));
}

}  // namespace
}  // namespace recount::test
