#include "engine/cli/page/page_html.hpp"

#include <string_view>

namespace recount::cli {
namespace {

// embed.cmake generates page.inc from the HTML, CSS and JavaScript in this folder.
constexpr const char* page_template =
#include "page.inc"
    ;

}  // namespace

std::string page_html(const JsonValue& data) {
  constexpr std::string_view placeholder = R"("the data goes here")";
  std::string json;
  // Nothing in a script element can then look like a tag.
  for (const char character : to_json_text(data)) {
    if (character == '<') {
      json += "\\u003c";
    } else {
      json += character;
    }
  }
  std::string page = page_template;
  return page.replace(page.find(placeholder), placeholder.size(), json);
}

}  // namespace recount::cli
