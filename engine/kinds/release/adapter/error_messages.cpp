#include "engine/kinds/release/adapter/error_messages.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <iterator>
#include <string>

#include "engine/kinds/release/machine/gate.hpp"
#include "engine/kinds/release/machine/operator_names.hpp"
#include "engine/kinds/release/machine/write_faults.hpp"

namespace recount::release {
namespace {

using detail::FailureLogged;
using Errors = std::vector<ManifestError>;

bool read_number(std::string_view digits, std::size_t& number) {
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc() && end == digits.end();
}

bool has_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Task task_of_object(std::string_view kind, std::string_view path) {
  const std::size_t slash = path.find('/');
  return {.kind = std::string(kind),
          .space = std::string(slash == std::string_view::npos ? "" : path.substr(0, slash)),
          .name = std::string(path.substr(slash + 1))};
}

// Returns whether `word` is the name of a Go type, such as "*errors.StatusError".
bool is_go_type(std::string_view word) {
  if (word.starts_with('*')) word.remove_prefix(1);
  return word == "<nil>" ||
         (has_text(word, ".") && std::ranges::all_of(word, [](unsigned char one) {
            return std::isalnum(one) != 0 || one == '.' || one == '_';
          }));
}

struct ErrorText {
  std::string_view message;
  std::string_view underlying;
};

// Splits "<message> (<Go type>: <underlying error>)". Both parts may contain parentheses.
ErrorText split_error(std::string_view text) {
  constexpr std::size_t longest_type = 100;
  for (Scanner scanner(text); scanner.read_until(" (");) {
    std::string_view rest = scanner.text();
    const std::optional<std::string_view> type =
        Scanner(rest.substr(0, longest_type)).read_until(": ");
    if (!type || !is_go_type(*type)) continue;
    const std::string_view message = text.substr(0, text.size() - rest.size() - 2);
    rest.remove_prefix(type->size() + 2);
    if (rest.ends_with(')')) rest.remove_suffix(1);
    return {message, *type == "<nil>" ? "" : rest};
  }
  return {.message = text};
}

Errors parse_refused_write(const ErrorText& error, std::string_view reason) {
  Scanner scanner(error.message);
  const auto task = scanner.read_until("Could not update ") ? read_task(scanner) : std::nullopt;
  if (!task) return {};
  ClusterVersion::ManifestFailed failed{
      .write = {*task},
      .error = from_name<WriteError>(reason).value_or(WriteError::other),
      .detail = std::string(error.underlying)};
  if (!scanner.skip(": ")) return {failed};
  for (std::size_t number = 1; number < names(WriteError{}).size(); ++number) {
    if (scanner.skip(describe_write_error(static_cast<WriteError>(number))))
      failed.error = static_cast<WriteError>(number);
  }
  if (failed.error == WriteError::other && failed.detail.empty()) failed.detail = scanner.text();
  return {failed};
}

// The words decide, and not the logged reason, because old releases gave the reason
// ClusterOperatorNotAvailable for an operator that was only updating.
std::string_view gate_reason_of(std::string_view statement) {
  if (has_text(statement, " updating")) return updating;
  if (has_text(statement, " degraded") || has_text(statement, " reporting a failure"))
    return degraded;
  return has_text(statement, " declare expected versions") ? no_versions : not_available;
}

Errors parse_failed_gates(const ErrorText& error) {
  // "Cluster operator a is degraded: <its own message>", or "Some cluster operators are still
  // updating: a, b".
  const std::string_view statement = error.message.substr(0, error.message.find(": "));
  const bool has_names_first = statement.starts_with("Cluster operator");
  if (!has_names_first && !statement.starts_with("Some cluster operators ")) return {};
  const std::string_view reason = gate_reason_of(statement);
  const std::string_view own_message =
      has_names_first ? error.message.substr(std::min(statement.size() + 2, error.message.size()))
                      : "";
  Errors errors;
  for (const std::string& name : operators_named(has_names_first ? statement : error.message)) {
    errors.emplace_back(
        FailureLogged{.task = task_of_object("clusteroperator", name),
                      .objection = summarize_gate_faults(reason, {name}),
                      .detail = std::string(own_message.empty() ? error.underlying : own_message)});
  }
  return errors;
}

// Parses an error such as "deployment a/b has a replica failure FailedCreate: exceeded quota". The
// underlying error only repeats the counts, so it is left out.
Errors parse_failed_workload(std::string_view message, std::string_view reason) {
  Scanner scanner(message);
  const std::string_view kind = scanner.read_until(" ").value_or("");
  std::string_view path = scanner.read_until(" ").value_or("");
  if ((kind != "deployment" && kind != "daemonset" && kind != "job") || !has_text(path, "/"))
    return {};
  if (path.starts_with('"') && path.ends_with('"')) path = path.substr(1, path.size() - 2);
  if (reason.empty())
    reason = scanner.skip("is not available") ? "WorkloadNotAvailable" : "WorkloadNotProgressing";
  return {FailureLogged{task_of_object(kind, path), {std::string(reason), std::string(message)}}};
}

// `reason` is empty if the text does not give one.
Errors parse_error(const ErrorText& error, std::string_view reason) {
  Errors errors = parse_failed_gates(error);
  if (errors.empty()) errors = parse_failed_workload(error.message, reason);
  return errors.empty() ? parse_refused_write(error, reason) : errors;
}

}  // namespace

std::optional<Task> read_task(Scanner& scanner) {
  const auto kind = scanner.read_until(" \"");
  const auto path = scanner.read_until("\" (");
  const auto index = scanner.read_until(" of ");
  const auto total = scanner.read_until(")");
  if (!kind || !path || !index || !total || has_text(*kind, " ")) return std::nullopt;
  Task task = task_of_object(*kind, *path);
  if (!read_number(index->substr(index->rfind(' ') + 1), task.index) ||
      !read_number(*total, task.total)) {
    return std::nullopt;
  }
  return task;
}

Errors parse_update_error(std::string_view text) {
  Scanner scanner(text);
  Task position;
  if (!scanner.skip(": ") &&
      !(scanner.skip(" ") && read_number(scanner.read_until(" of ").value_or(""), position.index) &&
        read_number(scanner.read_until(": ").value_or(""), position.total)))
    return {};
  std::string_view reason = scanner.read_until(" ").value_or("");
  const bool is_type = reason.ends_with(':') && is_go_type(reason.substr(0, reason.size() - 1));
  // Other programs also log "Update error: ", but not in these forms.
  const ErrorText error = split_error(scanner.text());
  if (position.total == 0 && !is_type && error.message == scanner.text()) return {};
  if (is_type) reason = "";

  Errors errors = parse_error(error, reason);
  if (errors.empty()) {
    // A reason of this form stands for a gate, and the error names no operator.
    if (reason.empty() || reason.starts_with("ClusterOperator"))
      reason = name_of(WriteError::other);
    errors.emplace_back(
        FailureLogged{.objection = {std::string(reason), std::string(error.message)},
                      .detail = std::string(error.underlying)});
  }
  if (auto* failure = std::get_if<FailureLogged>(&errors.front())) {
    failure->task.index = position.index;
    failure->task.total = position.total;
  }
  return errors;
}

Errors parse_error_summary(std::string_view summary) {
  Scanner scanner(summary);
  if (!scanner.read_until("Multiple errors are preventing progress:\n* "))
    return parse_error(split_error(summary), "");
  Errors errors;
  for (bool is_last = false; !is_last;) {
    const std::optional<std::string_view> item = scanner.read_until("\n* ");
    is_last = !item;
    std::ranges::move(parse_error(split_error(item.value_or(scanner.text())), ""),
                      std::back_inserter(errors));
  }
  return errors;
}

Fault fault_from_error(const ManifestError& error) {
  if (const auto* failure = std::get_if<FailureLogged>(&error)) {
    return fault_from_refusal(
        {.task = failure->task, .detail = failure->detail, .logged = failure->objection});
  }
  const auto& failed = std::get<ClusterVersion::ManifestFailed>(error);
  return fault_from_refusal(
      {.task = failed.write.task, .error = failed.error, .detail = failed.detail});
}

}  // namespace recount::release
