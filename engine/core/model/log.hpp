#pragma once

// Passes messages to a host's LogHook.

#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include <recount/log.hpp>

namespace recount::core {

// Any thread may call it. No function throws.
class Log {
 public:
  explicit Log(LogHook hook) : hook_(std::move(hook)) {}

  void info(std::string_view event, std::string text) const {
    write({LogMessage::Level::info, event, std::move(text)});
  }
  void warning(std::string_view event, std::string text) const {
    write({LogMessage::Level::warning, event, std::move(text)});
  }
  void error(std::string_view event, std::string text) const {
    write({LogMessage::Level::error, event, std::move(text)});
  }
  void write(const LogMessage& message) const;

  // A log that drops every message.
  [[nodiscard]] static const Log& none();

 private:
  LogHook hook_;
  mutable std::mutex mutex_;
};

}  // namespace recount::core
