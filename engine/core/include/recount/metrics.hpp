#pragma once

// Metrics for Prometheus. `Engine`, `Runtime` and `Replica` each have a function `metrics`, and
// docs/operating.md lists what they return. The host serves the text, since recount opens no port.

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace recount {

// The values of some metrics at one moment.
//
//   const std::string body = engine.metrics().add(runtime.metrics()).text();
class MetricSet {
 public:
  using Labels = std::vector<std::pair<std::string, std::string>>;

  // The value for the Content-Type header of a response that holds `text()`.
  static constexpr std::string_view content_type = "text/plain; version=0.0.4; charset=utf-8";

  // Adds the samples of another set, with these labels besides their own. To join the metrics of
  // several engines, give each a label of its own, such as {{"journal", "eu"}}.
  MetricSet& add(const MetricSet& other, const Labels& labels = {});
  // Prometheus' text format.
  [[nodiscard]] std::string text() const;

  // Not public. The rest is for the library's own use.

  struct Family {
    std::string_view name;
    std::string_view type;
    std::string_view help;
  };
  // The texts of the family and the suffix must be literals.
  void add_sample(const Family& family, Labels labels, double value, std::string_view suffix = {});

 private:
  struct Sample {
    std::string_view suffix;
    Labels labels;
    double value = 0;
  };

  std::map<std::string_view, std::pair<Family, std::vector<Sample>>> families_;
};

}  // namespace recount
