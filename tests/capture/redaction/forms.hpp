#pragma once

// Puts a value into the places where an object can hold one, and checks what is stored. Every
// credential in this folder is made up.

#include <initializer_list>
#include <string>
#include <string_view>

#include <gmock/gmock.h>

#include "engine/capture/redaction/credentials.hpp"
#include "engine/capture/redaction/redact.hpp"

namespace recount::capture::forms {

using Texts = std::initializer_list<std::string_view>;

// Replaces each '#' in the form.
inline std::string filled(std::string_view form, std::string_view value) {
  std::string text;
  for (const char character : form)
    text += character == '#' ? value : std::string_view(&character, 1);
  return text;
}

inline std::string as_json_string(std::string_view text) {
  std::string json;
  append_quoted(json, text);
  return json;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser caps the depth
inline std::size_t count_hidden_strings(Json value) {
  std::size_t count = value.text().find(hidden_marker) == std::string_view::npos ? 0 : 1;
  for (const Json item : value.items()) count += count_hidden_strings(item);
  for (const auto& member : value.members()) count += count_hidden_strings(member.second);
  return count;
}

// Redacts an object, and checks the promises of `redact` on the way.
inline std::string stored(const std::string& json, Hiding hiding = Hiding::unless_harmless,
                          std::string_view kind = "") {
  JsonParser parser;
  const Json object = parser.parse(json);
  EXPECT_TRUE(object) << json;
  const Redacted once = redact(object, kind, hiding);
  const Json again = parser.parse(once.json);
  EXPECT_EQ(once.originals.size(), count_hidden_strings(again)) << json;
  EXPECT_EQ(redact(again, kind, hiding).json, once.json) << json;
  return once.json;
}

inline std::string in_container(std::string_view members) {
  return filled(R"({"apiVersion":"v1","kind":"Pod","spec":{"containers":[{#}]}})", members);
}
inline std::string in_config_map(std::string_view members) {
  return filled(R"({"apiVersion":"v1","kind":"ConfigMap","data":{#}})", members);
}
inline std::string in_annotations(std::string_view members) {
  return filled(R"({"apiVersion":"v1","kind":"Service","metadata":{"annotations":{#}}})", members);
}
inline std::string in_custom_spec(std::string_view members) {
  return filled(R"({"apiVersion":"example.com/v1","kind":"Thing","spec":{#}})", members);
}
inline std::string in_custom_status(std::string_view members) {
  return filled(R"({"apiVersion":"example.com/v1","kind":"Thing","status":{#}})", members);
}
inline std::string in_event(std::string_view message) {
  return filled(R"({"apiVersion":"v1","kind":"Event","message":#})", as_json_string(message));
}

// Only a name or a syntax gives these away.
inline const Texts weak_passwords{"swordfish", "hunter2", "482913", "Tr0ub4dor.3",
                                  "blue-horse-staple"};

// These give themselves away.
inline const Texts tokens{"9f86d081884c7d659a2feaa0c55ad015",
                          "9F86D081884C7D659A2FEAA0C55AD015A3BF4F1B",
                          "c3VwZXItbWFkZS11cC12YWx1ZQ==",
                          "aHVudGVyMg==",
                          "wJalrXUtnFEMI/K7MDENG/bPxRfiCYMADEUPKEY0",
                          "eyJhbGciOiJub25lIn0.eyJzdWIiOiJtYWRlLXVwIn0.bWFkZS11cA",
                          "ghp_madeupmadeupmadeup",
                          "glpat-made-up-made-up",
                          "xoxb-1111-2222-madeup",
                          "sk_live_madeup1234",
                          "AKIAMADEUPMADEUP",
                          "Zx9qT4mWp2Lk",
                          "x7K!q2$Vb9*Lm4z",
                          "aZ3k-Q9xT_b7Wc-2mPq",
                          "qzxkvjwpfmtrghbd",
                          "k3j4a9d8x7f2m1p0q5",
                          "JBSWY3DPEHPK3PXP"};

inline void expect_hidden(const std::string& form, Texts values) {
  for (const std::string_view value : values) {
    // The end of the value must not survive either.
    const std::string json = stored(filled(form, value));
    EXPECT_THAT(json, testing::Not(testing::HasSubstr(std::string(value.substr(0, 6))))) << form;
    EXPECT_THAT(json, testing::Not(testing::HasSubstr(std::string(value.substr(value.size() - 6)))))
        << form;
  }
}

inline void expect_kept(const std::string& json) { EXPECT_EQ(stored(json), json); }

}  // namespace recount::capture::forms
