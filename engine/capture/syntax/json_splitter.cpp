// Splits JSON text into records by matching brackets, without parsing it.
#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "engine/capture/syntax/saved_form.hpp"
#include "engine/capture/syntax/syntaxes.hpp"

namespace recount::capture {
namespace {

using namespace std::string_view_literals;

constexpr auto npos = std::string_view::npos;

// Finds the end of the JSON object at the start of the input, without parsing or consuming it.
class ObjectScanner {
 public:
  enum class End : std::uint8_t { closed, at_items, broken };

  // The scan may stop just after the '[' of a list's items, or of the entries of a log export.
  enum class Stop : std::uint8_t { never, at_items, at_entries };

  // To resume the scan of the enclosing object after such an array, pass the `depth` of the array.
  ObjectScanner(Input& input, Stop stop, int depth = 0)
      : input_(&input), stop_(stop), depth_(depth) {}

  End scan() {
    while (size_ < max_document_size && input_->ensure(size_ + 1)) {
      const std::string_view window = input_->window().substr(0, max_document_size);
      for (skip_plain_text(window); size_ < window.size(); skip_plain_text(window)) {
        const std::optional<End> end = scan_character(window[size_]);
        if (end != End::broken) ++size_;
        if (end) return *end;
      }
    }
    return End::broken;
  }

  [[nodiscard]] std::string_view text() const { return input_->window().substr(0, size_); }
  [[nodiscard]] int depth() const { return depth_; }
  [[nodiscard]] std::string_view failure_reason() const {
    return size_ >= max_document_size ? "it is larger than 64 MiB" : "it is cut short";
  }

  // Whether the text has a byte that may start a terminal escape or a misplaced no-break space.
  [[nodiscard]] bool has_formatting() const { return has_formatting_; }

 private:
  // Most of an indented file is spaces and the insides of strings, which change nothing.
  void skip_plain_text(std::string_view window) {
    const auto is_plain = [](unsigned char byte) {
      return byte >= ' ' && byte != '"' && byte != '\\';
    };
    std::size_t at = size_;
    if (!in_string_) {
      while (at < window.size() && window[at] == ' ') ++at;
    } else if (!escaped_) {
      while (at < window.size() && is_plain(static_cast<unsigned char>(window[at]))) ++at;
    }
    size_ = at;
  }

  std::optional<End> scan_character(char character) {
    if (character == '\x1B' || (!in_string_ && character == '\xC2')) has_formatting_ = true;
    if (in_string_) {
      if (character == '\n') return End::broken;
      in_string_ = escaped_ || character != '"';
      escaped_ = !escaped_ && character == '\\';
      if (!in_string_) after_items_key_ = depth_ <= 2 && is_at_items_key();
      return std::nullopt;
    }
    if (character <= ' ' && json_whitespace.find(character) != npos) return std::nullopt;
    const char previous = std::exchange(previous_, character);
    if (character == '"') in_string_ = true;
    if (character == '{' && starts_another_record(previous)) return End::broken;
    if (character == '[' && after_items_key_ && previous == ':') {
      return End::at_items;
    }
    if (character == '{' || character == '[') ++depth_;
    if ((character == '}' || character == ']') && --depth_ == 0) return End::closed;
    return std::nullopt;
  }

  [[nodiscard]] bool is_at_items_key() const {
    if (stop_ != Stop::at_entries)
      return stop_ == Stop::at_items && depth_ == 1 && text().ends_with("\"items");
    const auto is_key = [this](std::string_view key) { return text().ends_with(key); };
    const bool is_entries = depth_ == 2
                                ? is_key("\"hits")
                                : is_key("\"events") || is_key("\"results") || is_key("\"records");
    constexpr std::size_t max_head_size = 64U << 10U;
    return is_entries && size_ < max_head_size && text().find("\"apiVersion\"") == npos &&
           text().find("\"kind\"") == npos;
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
  Stop stop_;
  int depth_;
  std::size_t size_ = 0;
  char previous_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool after_items_key_ = false;
  bool has_formatting_ = false;
};

// The line that opens the items of a list, as kubectl indents it.
constexpr std::string_view items_opening = "\"items\": [";

class JsonSplitter {
 public:
  JsonSplitter(Input& input, DocumentSink& sink) : input_(&input), sink_(&sink) {}

  void run() {
    while (const std::optional<char> next = read_whole_lines()) {
      const LineNumber line = input_->line();
      const Syntax syntax = syntax_at(*input_);
      if (syntax == Syntax::flow_yaml || (!is_indented_ && starts_yaml(input_->window()))) return;
      if (syntax == Syntax::json && next == '{') {
        read_object();
      } else if (syntax == Syntax::json) {
        input_->consume(1);
        read_items("");
        sink_->end_of_items("", line);
      } else if (input_->window().starts_with(items_opening)) {
        // The start of this list was lost together with the end of the previous one.
        input_->consume(items_opening.size());
        read_list('{' + std::string(items_opening), 1, line);
      } else if (sink_->is_other_text(input_->peek_line(max_line_size))) {
        return;
      } else {
        skip_bad_line("the line is not JSON");
      }
    }
  }

 private:
  std::optional<char> skip_to_value() {
    constexpr std::string_view separators = ", \t\r\n\0"sv;
    is_indented_ = false;
    while (input_->ensure(1)) {
      const std::string_view passed =
          input_->window().substr(0, input_->window().find_first_not_of(separators));
      if (passed.empty() && !skip_byte_order_mark(*input_)) return input_->window().front();
      is_indented_ = passed.ends_with(' ') || passed.ends_with('\t');
      input_->consume(passed.size());
    }
    return std::nullopt;
  }

  void skip_bad_line(std::string_view cause) {
    refuse_disguised_line(input_->peek_line(max_line_size), input_->line());
    sink_->malformed(input_->line(), cause);
    input_->skip_line();
  }

  // The fast path, for files with one object per line. Returns the start of the next value that is
  // not such a line.
  std::optional<char> read_whole_lines() {
    std::optional<char> next;
    sink_->read_lines([&] {
      next = skip_to_value();
      return next == '{' && syntax_at(*input_) == Syntax::json && try_read_line();
    });
    return next;
  }

  // Each line is tried only once.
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

  ObjectScanner::End scan(ObjectScanner& scanner) {
    refuse_unmarked_utf16(input_->window(), input_->line());
    const ObjectScanner::End end = scanner.scan();
    if (scanner.has_formatting()) refuse_formatted_record(scanner.text(), input_->line());
    return end;
  }

  void read_object() {
    const LineNumber line = input_->line();
    ObjectScanner scanner(*input_, ObjectScanner::Stop::at_items);
    const ObjectScanner::End end = scan(scanner);
    if (end == ObjectScanner::End::at_items) return read_list(scanner, line);
    if (end == ObjectScanner::End::closed && sink_->try_document(scanner.text(), line))
      return input_->consume(scanner.text().size());
    // An export that cannot be read as a whole may still have entries that can.
    ObjectScanner entries(*input_, ObjectScanner::Stop::at_entries);
    if (entries.scan() == ObjectScanner::End::at_items) return read_list(entries, line);
    if (end == ObjectScanner::End::broken) return skip_broken_record(scanner, line, 0);
    sink_->document(scanner.text(), line);
    input_->consume(scanner.text().size());
  }

  void read_list(const ObjectScanner& scanner, LineNumber line) {
    const std::string head(scanner.text());
    input_->consume(head.size());
    read_list(head, scanner.depth(), line);
  }

  // `head` is the text of the list up to its first item, and has been consumed. It leaves `depth`
  // objects open.
  void read_list(const std::string& head, int depth, LineNumber line) {
    const std::string closed = head + ']' + std::string(static_cast<std::size_t>(depth), '}');
    // Each result of a query of CloudWatch is an array.
    const bool has_array_items = head.find("\"results\"") != npos;
    if (!read_items(std::string_view(head).substr(0, head.find('"') + 1), has_array_items))
      return sink_->end_of_items(closed, line);
    ObjectScanner rest(*input_, ObjectScanner::Stop::never, depth);
    if (scan(rest) == ObjectScanner::End::closed) {
      sink_->end_of_items(head + ']' + std::string(rest.text()), line);
      input_->consume(rest.text().size());
    } else {
      skip_broken_record(rest, input_->line(), 0);
      sink_->end_of_items(closed, line);
    }
  }

  // Whether the input is at the start of a dump that was appended to a list that had been cut
  // short.
  [[nodiscard]] bool is_at_next_dump(bool are_items_indented) const {
    const std::string_view text = input_->window();
    return text.starts_with(items_opening) ||
           (input_->column() == 0 &&
            (starts_yaml(text) || (are_items_indented && text.starts_with('{'))));
  }

  // Passes each item to the sink. Returns whether the array had its closing bracket. `opening` is
  // the text of the list up to the quote of its first key, and is empty for a bare array.
  bool read_items(std::string_view opening, bool has_array_items = false) {
    const bool has_indented_keys = opening.find("\n ") != npos || opening.find("\n\t") != npos;
    bool is_indented = has_indented_keys;
    bool is_last_broken = false;
    while (const std::optional<char> next = skip_to_value()) {
      if (next == ']') {
        input_->consume(1);
        return true;
      }
      input_->ensure(std::max(items_opening.size(), opening.size()));
      // The keys of an item are indented further than those of a list.
      if (has_indented_keys && input_->window().starts_with(opening)) break;
      if (is_at_next_dump(is_indented)) break;
      if (next != '{' && (next != '[' || !has_array_items)) {
        skip_bad_line("an item is not a JSON object");
        continue;
      }
      const LineNumber line = input_->line();
      const std::size_t column = input_->column();
      ObjectScanner scanner(*input_, ObjectScanner::Stop::never);
      is_last_broken = scan(scanner) != ObjectScanner::End::closed;
      if (is_last_broken) {
        is_indented = is_indented || column > 0;
        skip_broken_record(scanner, line, column);
      } else {
        sink_->item(scanner.text(), line);
        input_->consume(scanner.text().size());
      }
    }
    if (!is_last_broken) sink_->malformed(input_->line(), "the list is cut short");
    return false;
  }

  // Reports a broken record. Then skips to the next line that starts a dump, or that is indented by
  // at most `indentation` and starts an object or ends an array.
  void skip_broken_record(const ObjectScanner& scanner, LineNumber line, std::size_t indentation) {
    sink_->malformed(line, scanner.failure_reason());
    std::uint64_t skipped = 0;
    for (input_->skip_line(); input_->ensure(1); input_->skip_line()) {
      const std::string_view next = input_->peek_line(max_line_size);
      const std::size_t first = next.find_first_not_of(json_whitespace);
      if (first <= indentation && (next[first] == '{' || next[first] == ']')) return;
      if (first < indentation && next.substr(first).starts_with(items_opening)) return;
      if (starts_yaml(next) || (first == 0 && sink_->is_other_text(next))) return;
      input_->limit_skipping(skipped += next.size());
    }
  }

  Input* input_;
  DocumentSink* sink_;
  LineNumber tried_line_ = 0;
  bool is_indented_ = false;  // whether a space came directly before the current value
};

}  // namespace

void split_json(Input& input, DocumentSink& sink) { JsonSplitter(input, sink).run(); }

}  // namespace recount::capture
