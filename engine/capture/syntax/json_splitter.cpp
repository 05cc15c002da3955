// Splits JSON text into records by matching brackets, without parsing it.
#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "engine/capture/syntax/splitter.hpp"

namespace recount::capture {
namespace {

using namespace std::string_view_literals;

constexpr auto npos = std::string_view::npos;
// NUL counts as whitespace, because a log that was truncated while its writer had it open contains
// a run of NULs.
constexpr std::string_view json_whitespace = " \t\r\n\0"sv;
constexpr std::size_t max_line_size = 4U << 20U;

// Whether the text starts with "[{" or "[]", as opposed to a message such as "[warning] ...".
bool opens_array(std::string_view text) {
  const std::size_t next = text.find_first_not_of(json_whitespace, 1);
  return text.starts_with('[') && next != npos && (text[next] == '{' || text[next] == ']');
}

// Whether the text is flow-style YAML as `kubectl -o kyaml` writes it: a brace on a line of its
// own, followed by an unquoted key.
bool opens_flow_yaml(std::string_view text) {
  const std::size_t brace = text.find('{');
  const std::size_t key = text.find_first_not_of(json_whitespace, brace + 1);
  return brace != npos && key != npos && (brace == 0 || text[brace - 1] == '\n') &&
         (text.substr(key).starts_with("apiVersion:") || text.substr(key).starts_with("kind:"));
}

// Finds the end of the JSON object at the start of the input, without parsing or consuming it.
class ObjectScanner {
 public:
  enum class End : std::uint8_t { closed, at_items, broken };

  // With `stop_at_items`, the scan stops just after the '[' of a top-level "items" array. To resume
  // the scan of the enclosing object after that array, pass a `depth` of 1.
  ObjectScanner(Input& input, bool stop_at_items, int depth = 0)
      : input_(&input), stop_at_items_(stop_at_items), depth_(depth) {}

  End scan() {
    for (; size_ < max_document_size && input_->ensure(size_ + 1); ++size_) {
      if (const std::optional<End> end = scan_character(input_->window()[size_])) {
        if (end != End::broken) ++size_;
        return *end;
      }
    }
    return End::broken;
  }

  [[nodiscard]] std::string_view text() const { return input_->window().substr(0, size_); }
  [[nodiscard]] std::string_view failure_reason() const {
    return size_ >= max_document_size ? "it is larger than 64 MiB" : "it is cut short";
  }

 private:
  std::optional<End> scan_character(char character) {
    if (in_string_) {
      if (character == '\n') return End::broken;
      in_string_ = escaped_ || character != '"';
      escaped_ = !escaped_ && character == '\\';
      if (!in_string_) after_items_key_ = depth_ == 1 && text().ends_with("\"items");
      return std::nullopt;
    }
    if (json_whitespace.find(character) != npos) return std::nullopt;
    const char previous = std::exchange(previous_, character);
    if (character == '"') in_string_ = true;
    if (character == '{' && starts_another_record(previous)) return End::broken;
    if (character == '[' && stop_at_items_ && after_items_key_ && depth_ == 1 && previous == ':') {
      return End::at_items;
    }
    if (character == '{' || character == '[') ++depth_;
    if ((character == '}' || character == ']') && --depth_ == 0) return End::closed;
    return std::nullopt;
  }

  // A brace in the first column starts another record, which means that the current record was
  // truncated. The exception is a record with no indentation at all, where a nested object also
  // starts in the first column.
  [[nodiscard]] bool starts_another_record(char previous) const {
    if (!text().ends_with('\n')) return false;
    const bool unindented = text().starts_with("{\n\"") || text().starts_with("{\r\n\"");
    return !unindented || "[,:"sv.find(previous) == npos;
  }

  Input* input_;
  bool stop_at_items_;
  int depth_;
  std::size_t size_ = 0;
  char previous_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool after_items_key_ = false;
};

class JsonSplitter {
 public:
  JsonSplitter(Input& input, DocumentSink& sink) : input_(&input), sink_(&sink) {}

  void run() {
    while (const std::optional<char> next = skip_to_value()) {
      const LineNumber line = input_->line();
      input_->ensure(256);
      if (next == '{') {
        if (!try_read_line()) read_object();
      } else if (opens_array(input_->window())) {
        input_->consume(1);
        read_items();
        sink_->end_of_items("", line);
      } else {
        if (!input_->window().starts_with("---")) sink_->malformed(line, "the line is not JSON");
        input_->skip_line();
      }
    }
  }

 private:
  std::optional<char> skip_to_value() {
    for (; input_->ensure(1); input_->consume(1)) {
      const char next = input_->window().front();
      if (next != ',' && json_whitespace.find(next) == npos) return next;
    }
    return std::nullopt;
  }

  // The fast path, for files with one value per line. Each line is tried only once.
  bool try_read_line() {
    if (std::exchange(tried_line_, input_->line()) == input_->line()) return false;
    const std::string_view line = input_->peek_line(max_line_size);
    const std::size_t last = line.find_last_not_of(json_whitespace);
    if (line[last] != '}' || !sink_->try_document(line.substr(0, last + 1), input_->line())) {
      return false;
    }
    input_->consume(line.size());
    return true;
  }

  void read_object() {
    const LineNumber line = input_->line();
    ObjectScanner scanner(*input_, true);
    const ObjectScanner::End end = scanner.scan();
    if (end == ObjectScanner::End::broken) return skip_broken_record(scanner, line, 0);
    if (end == ObjectScanner::End::closed) {
      sink_->document(scanner.text(), line);
      return input_->consume(scanner.text().size());
    }
    const std::string before_items = std::string(scanner.text()) + ']';
    input_->consume(scanner.text().size());
    if (!read_items()) return sink_->end_of_items(before_items + '}', line);
    ObjectScanner rest(*input_, false, 1);
    if (rest.scan() == ObjectScanner::End::closed) {
      sink_->end_of_items(before_items + std::string(rest.text()), line);
      input_->consume(rest.text().size());
    } else {
      sink_->end_of_items(before_items + '}', line);
      skip_broken_record(rest, input_->line(), 0);
    }
  }

  // Passes each item to the sink. Returns whether the array had its closing bracket.
  bool read_items() {
    while (const std::optional<char> next = skip_to_value()) {
      if (next == ']') {
        input_->consume(1);
        return true;
      }
      const LineNumber line = input_->line();
      if (next != '{') {
        sink_->malformed(line, "an item is not a JSON object");
        input_->skip_line();
        continue;
      }
      ObjectScanner scanner(*input_, false);
      if (scanner.scan() == ObjectScanner::End::closed) {
        sink_->item(scanner.text(), line);
        input_->consume(scanner.text().size());
      } else {
        skip_broken_record(scanner, line, input_->column());
        if (!input_->ensure(1)) return false;
      }
    }
    sink_->malformed(input_->line(), "the list is cut short");
    return false;
  }

  // Reports a broken record. Then skips to the next line that starts an object or ends an array,
  // and that is indented by at most `indentation`.
  void skip_broken_record(const ObjectScanner& scanner, LineNumber line, std::size_t indentation) {
    sink_->malformed(line, scanner.failure_reason());
    for (input_->skip_line(); input_->ensure(1); input_->skip_line()) {
      const std::string_view next = input_->peek_line(max_line_size);
      const std::size_t first = next.find_first_not_of(json_whitespace);
      if (first <= indentation && (next[first] == '{' || next[first] == ']')) return;
    }
  }

  Input* input_;
  DocumentSink* sink_;
  LineNumber tried_line_ = 0;
};

}  // namespace

bool looks_like_json(Input& input) {
  constexpr std::size_t head_size = 64U << 10U;
  while (input.ensure(1) && input.window().front() == '\0')
    input.consume(input.window().find_first_not_of('\0'));
  // Look beyond the first line. In a log whose start was cut off, that line may be the long tail of
  // a record.
  input.ensure(input.peek_line(max_line_size).size() + head_size);
  const std::string_view head = input.window();
  const std::string_view start =
      head.substr(std::min(head.find_first_not_of(json_whitespace), head.size()));
  if (opens_flow_yaml(head)) return false;
  const std::size_t bracket = head.find("\n[");
  return start.starts_with('{') || opens_array(start) || head.find("\n{") != npos ||
         (bracket != npos && opens_array(head.substr(bracket + 1)));
}

void split_json(Input& input, DocumentSink& sink) { JsonSplitter(input, sink).run(); }

}  // namespace recount::capture
