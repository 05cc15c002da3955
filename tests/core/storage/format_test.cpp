// Checks that the engine writes exactly the bytes that the example in docs/journal-format.md shows.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "journal/journal.hpp"
#include "tests/support/host.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {
namespace {

std::string hex(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return digits;
}

// Returns the hex digits of the code block that follows the HTML comment `marker`, without the
// explanation on each line.
std::string documented(std::string_view marker) {
  const std::string page = read_file("docs/journal-format.md");
  std::istringstream lines(page.substr(page.find(fmt::format("<!-- {} -->", marker))));
  std::string digits;
  int fences = 0;
  for (std::string line; fences < 2 && std::getline(lines, line);) {
    if (line.starts_with("```")) {
      ++fences;
    } else if (fences == 1) {
      digits += line.substr(0, line.find("  "));
    }
  }
  std::erase(digits, ' ');
  return digits;
}

TEST(Format, TheDocumentedFrameIsWhatIsWritten) {
  Host host(Rules::of<Volume>());
  ASSERT_EQ(host->create<Volume>("", "v").send(Requested{"n1"}), Outcome::applied);
  const std::string digest = host->digest();
  host.close();

  const auto journal = journal::Journal::open(host.folder(), journal::Access::read);
  std::string events;
  std::string transitions;
  journal->read(Sequence{3}, [&](const journal::Frame& frame) {
    events = hex(frame.events);
    transitions = hex(frame.transitions);
    return false;
  });
  EXPECT_EQ(events, documented("events"));
  EXPECT_EQ(transitions, documented("transitions"));
  EXPECT_EQ(hex(journal->catalog().at(3)), documented("catalog"));
  EXPECT_THAT(read_file("docs/journal-format.md"), testing::HasSubstr(digest));
}

}  // namespace
}  // namespace recount::test
