#include "engine/capture/formats/log_reader.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/capture/redaction/credentials.hpp"
#include "engine/capture/syntax/splitter.hpp"

namespace recount::capture {
namespace {

namespace chrono = std::chrono;
using YearlessTime = LogReader::YearlessTime;

constexpr auto npos = std::string_view::npos;
constexpr std::size_t max_message_size = 1U << 20U;

struct LogLine {
  // The full timestamp that the tool that collected the log put in front of the line.
  std::optional<Time> collected;
  // Empty if the line continues the previous message.
  std::optional<YearlessTime> when;
  std::string_view text;
};

// Removes terminal colour codes, and replaces the no-break spaces of text that was copied from a
// web page.
std::string strip_formatting(std::string_view line) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  if (line.find('\x1B') == npos && line.find(no_break_space) == npos) return std::string(line);
  std::string text;
  while (!line.empty()) {
    if (line.starts_with("\x1B[") && line.find('m') != npos) {
      line.remove_prefix(line.find('m') + 1);
    } else {
      const bool is_space = line.starts_with(no_break_space);
      text += is_space ? ' ' : line.front();
      line.remove_prefix(is_space ? no_break_space.size() : 1);
    }
  }
  return text;
}

// Removes the prefix that kubectl, must-gather or a container runtime put in front of the line.
// Returns the timestamp in that prefix, if there is one.
std::optional<Time> strip_prefix(std::string_view& line) {
  if (line.starts_with("[pod/") && line.find("] ") != npos) line.remove_prefix(line.find("] ") + 2);
  const std::string_view word = line.substr(0, line.find(' '));
  const std::optional<Time> time = word.find('T') != npos ? parse_time(word) : std::nullopt;
  if (time) line.remove_prefix(std::min(line.size(), word.size() + 1));
  for (const std::string_view stream : {"stderr F ", "stdout F "}) {
    if (time && line.starts_with(stream)) line.remove_prefix(stream.size());
  }
  return time;
}

// Parses a line such as "I0213 18:20:37.889978 1 cvo.go:394] text".
LogLine parse_line(std::string_view line) {
  constexpr std::string_view shape = "L0000 00:00:00.000000 ";
  line = line.substr(0, line.find_last_not_of("\r\n") + 1);
  const std::optional<Time> collected = strip_prefix(line);
  const auto fits = [](char letter, char wanted) {
    if (wanted == 'L') return std::string_view("IWEF").find(letter) != npos;
    return wanted == '0' ? letter >= '0' && letter <= '9' : letter == wanted;
  };
  const std::size_t end = line.find(']');
  if (end == npos || !std::ranges::equal(line.substr(0, shape.size()), shape, fits))
    return {.collected = collected, .text = line};

  const auto number = [&](std::size_t first, std::size_t digits) {
    unsigned value = 0;
    std::from_chars(&line[first], &line[first + digits], value);
    return value;
  };
  const YearlessTime when{
      .day = chrono::month(number(1, 2)) / chrono::day(number(3, 2)),
      .time_of_day = chrono::hours(number(6, 2)) + chrono::minutes(number(9, 2)) +
                     chrono::seconds(number(12, 2)) + chrono::microseconds(number(15, 6))};
  if (!when.day.ok()) return {.collected = collected, .text = line};
  return {
      .collected = collected, .when = when, .text = line.substr(std::min(line.size(), end + 2))};
}

// The change of year between two consecutive lines. Threads can log slightly out of order, even
// around midnight, so a step from January to December goes back a year, and a step back by one
// month is not a new year.
chrono::years years_between(const YearlessTime& before, const YearlessTime& after) {
  const int months = static_cast<int>(unsigned{after.day.month()}) -
                     static_cast<int>(unsigned{before.day.month()});
  constexpr int january_to_december = 11;
  if (months == january_to_december) return chrono::years(-1);
  return chrono::years(months < -1 ? 1 : 0);
}

Time time_in(chrono::year first, const YearlessTime& when) {
  return chrono::sys_days((first + when.years_after_first) / when.day) + when.time_of_day;
}

std::optional<chrono::year> year_near(const YearlessTime& last,
                                      std::optional<Time> reference_time) {
  constexpr chrono::days tolerance(60);
  if (!reference_time) return std::nullopt;
  const chrono::year around =
      chrono::year_month_day(chrono::floor<chrono::days>(*reference_time)).year() -
      last.years_after_first;
  for (const int offset : {-1, 0, 1}) {
    const chrono::year year = around + chrono::years(offset);
    if (chrono::abs(time_in(year, last) - *reference_time) < tolerance) return year;
  }
  return std::nullopt;
}

}  // namespace

bool looks_like_log(Input& input) {
  constexpr std::size_t head_size = 64U << 10U;
  constexpr std::size_t max_header_size = 512;
  input.ensure(head_size);
  std::size_t messages = 0;
  std::size_t objects = 0;
  bool ends_in_object = false;
  for (const auto piece : input.window().substr(0, head_size) | std::views::split('\n')) {
    const std::string_view line(piece.begin(), piece.end());
    if (line.starts_with('{') || line.starts_with("kind:") || line.starts_with("apiVersion:") ||
        line.starts_with("- apiVersion:") || line.starts_with("[{")) {
      ++objects;
      ends_in_object = true;
    } else if (parse_line(strip_formatting(line.substr(0, max_header_size))).when) {
      ++messages;
      ends_in_object = false;
    }
  }
  return messages > objects && !ends_in_object;
}

bool LogReader::read(Input& input, const std::string& file, std::string_view end) {
  logs_.push_back({.file = file});
  std::uint64_t messages = 0;
  std::uint64_t wanted = 0;
  Observation location{.form = Form::told, .source = CaptureType::log, .file = file};
  std::optional<YearlessTime> when;
  std::string text;
  const auto end_message = [&] {
    if (!when) return;
    ++messages;
    if (add_if_wanted(location, text, *when)) ++wanted;
  };
  for (; input.ensure(1); input.skip_line()) {
    const std::string raw = strip_formatting(input.peek_line(max_message_size));
    if (!end.empty() && raw.find(end) != npos) break;
    if (const std::size_t cr = raw.find('\r'); cr != npos && parse_line(raw.substr(cr + 1)).when)
      throw UsageError(file + ": its lines end in CR alone; save it with LF or CRLF");
    LogLine line = parse_line(raw);
    if (!line.when) {
      if (text.size() < max_message_size) text.append("\n").append(line.text);
      continue;
    }
    end_message();
    if (when)
      line.when->years_after_first = when->years_after_first + years_between(*when, *line.when);
    when = line.when;
    text = line.text;
    location.line = input.line();
    location.stamp = line.collected ? Stamp{*line.collected, Timing::measured} : Stamp();
  }
  end_message();
  if (wanted > 0 && messages > wanted)
    stats_->skipped["a log line that tells of no pass or manifest"] += messages - wanted;
  return wanted > 0;
}

bool LogReader::add_if_wanted(Observation location, const std::string& text,
                              const YearlessTime& when) {
  const auto as_json = [](std::string_view message) {
    std::string json = "{\"text\":";
    append_quoted(json, message);
    return json + '}';
  };
  const auto message = std::string_view(text).substr(0, text.find_last_not_of(" \t\n") + 1);
  location.json = as_json(message);
  const Json body = parser_.parse(location.json);
  for (const KindAdapter* adapter : adapters_->log_adapters()) {
    if (adapter->on_log(CaptureType::log, body).empty()) continue;
    // Most lines are not stored, so only these are searched for credentials.
    if (spool_->hiding() == Hiding::unless_harmless)
      location.json = as_json(without_credentials(message));
    location.name = adapter->singleton();
    if (location.stamp.known()) {
      spool_->add(std::move(location));
    } else {
      logs_.back().messages.push_back({undated_.append(encode(location)), when});
    }
    return true;
  }
  return false;
}

void LogReader::assign_years(std::optional<chrono::year> year, std::optional<Time> reference_time) {
  for (const auto& [file, messages] : std::exchange(logs_, {})) {
    if (messages.empty()) continue;
    const auto first = year ? year : year_near(messages.back().when, reference_time);
    if (!first) {
      throw UsageError(
          file +
          ": its lines have no year, and nothing else dates them; give the year of its "
          "first line with --year");
    }
    for (const auto& [extent, when] : messages) {
      auto observation = decode<Observation>(undated_.read(extent));
      if (const chrono::year line_year = *first + when.years_after_first;
          !(line_year / when.day).ok()) {
        throw UsageError(fmt::format("{}: {} has no 29 February; give the log's year with --year",
                                     observation.where(), int{line_year}));
      }
      observation.stamp = {time_in(*first, when), Timing::measured};
      spool_->add(std::move(observation));
    }
  }
}

}  // namespace recount::capture
