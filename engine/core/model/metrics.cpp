#include <recount/metrics.hpp>

#include <iterator>

#include <fmt/format.h>

namespace recount {
namespace {

void append_label_value(std::string& out, std::string_view value) {
  for (const char character : value) {
    if (character == '\\' || character == '"' || character == '\n') out += '\\';
    out += character == '\n' ? 'n' : character;
  }
}

void append_labels(std::string& out, const MetricSet::Labels& labels) {
  for (char separator = '{'; const auto& [name, value] : labels) {
    out.append(1, std::exchange(separator, ',')).append(name).append("=\"");
    append_label_value(out, value);
    out += '"';
  }
  if (!labels.empty()) out += '}';
}

}  // namespace

void MetricSet::add_sample(const Family& family, Labels labels, double value,
                           std::string_view suffix) {
  auto& [known, samples] = families_[family.name];
  known = family;
  samples.push_back({suffix, std::move(labels), value});
}

// It iterates over a copy, because `other` may be this set.
MetricSet& MetricSet::add(const MetricSet& other, const Labels& labels) {
  for (auto& [name, family_and_samples] : MetricSet(other).families_) {
    for (Sample& sample : family_and_samples.second) {
      sample.labels.insert(sample.labels.begin(), labels.begin(), labels.end());
      add_sample(family_and_samples.first, std::move(sample.labels), sample.value, sample.suffix);
    }
  }
  return *this;
}

std::string MetricSet::text() const {
  std::string out;
  for (const auto& [name, family_and_samples] : families_) {
    const auto& [family, samples] = family_and_samples;
    fmt::format_to(std::back_inserter(out), "# HELP {0} {1}\n# TYPE {0} {2}\n", name, family.help,
                   family.type);
    for (const Sample& sample : samples) {
      out.append(name).append(sample.suffix);
      append_labels(out, sample.labels);
      fmt::format_to(std::back_inserter(out), " {}\n", sample.value);
    }
  }
  return out;
}

}  // namespace recount
