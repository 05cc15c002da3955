#include "engine/capture/subjects.hpp"

#include <recount/detail/codec.hpp>

#include "engine/capture/kube/involved_object.hpp"
#include "engine/capture/kube/observation.hpp"

namespace recount::capture {

std::vector<Name> subjects_of_attachment(std::string_view attachment) {
  auto observation = decode<Observation>(attachment);
  std::vector<Name> subjects{std::move(observation.name), std::move(observation.child)};
  if (observation.form == Form::event) {
    JsonParser parser;
    subjects.push_back(involved_object(parser.parse(observation.json)).first);
  }
  return subjects;
}

}  // namespace recount::capture
