#pragma once

#include <stdexcept>

namespace recount {

// The base of all that recount throws. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The caller asked for something that cannot be done. Nothing was changed.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A file could not be read or written.
class IoError : public Error {
 public:
  using Error::Error;
};

// A commit failed part of the way: it may or may not be there after reopening. Until then, every
// call on that journal or engine throws this again.
class OutcomeUnknown : public IoError {
 public:
  using IoError::IoError;
};

// Stored bytes are not what was written.
class DamageError : public Error {
 public:
  using Error::Error;
};

// What was asked for is from before the journal's base, and is no longer kept.
class PrunedError : public Error {
 public:
  using Error::Error;
};

// The path is missing, or holds something else.
class NotAJournal : public Error {
 public:
  using Error::Error;
};

// Another writer, in this process or another, has the journal open.
class JournalInUse : public Error {
 public:
  using Error::Error;
};

// The journal needs a format, a machine or an event version that this build lacks.
class VersionError : public Error {
 public:
  using Error::Error;
};

// A machine's own code threw, or its eventless rows never settled. The state is as it was. What
// the machine threw is nested: see std::rethrow_if_nested.
class MachineError : public Error {
 public:
  using Error::Error;
};

}  // namespace recount
