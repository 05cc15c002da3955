#pragma once

// The exceptions that recount throws. Catch Error to handle all of them. A send that is refused or
// that conflicts is not an exception: it is reported in the Outcome that the send returns.

#include <stdexcept>

namespace recount {

// The base class of recount's exceptions. The message is one line that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The caller asked for something that cannot be done, such as writing to a closed journal. Nothing
// was changed. Fix the call rather than retry it.
class UsageError : public Error {
 public:
  using Error::Error;
};

// A file could not be read or written, for example because the disk is full or permission was
// denied. The message names the path and the cause.
class IoError : public Error {
 public:
  using Error::Error;
};

// A write or a sync failed partway, so the change may or may not have been stored. From then on,
// calls on the same journal or engine throw OutcomeUnknown too. To recover, destroy the engine,
// open the journal again, and retry the send with the same idempotency key.
class OutcomeUnknown : public IoError {
 public:
  using IoError::IoError;
};

// The replica's term as leader has ended, so its engine serves no more calls. A change that was in
// progress may or may not have been stored. Retry it on the next leader, with the same idempotency
// key. See docs/replication.md.
class Deposed : public OutcomeUnknown {
 public:
  using OutcomeUnknown::OutcomeUnknown;
};

// The database of a shared journal cannot be reached, did not answer in time, or refused a request.
class Unavailable : public IoError {
 public:
  using IoError::IoError;
};

// The database would acknowledge a commit that it has not synced and replicated. Nothing was
// changed. The message names the setting.
class UnsafeServer : public Error {
 public:
  using Error::Error;
};

// The database has no shared journal of that name, or a folder belongs to another journal. Nothing
// was changed.
class WrongJournal : public Error {
 public:
  using Error::Error;
};

// The shared log is shorter than a replica's cache, or differs from it. The database has lost
// acknowledged commits, for example because an old backup was restored. Nothing was changed. Keep
// the cache, which may be the only copy of those commits, and see docs/replication.md.
class Diverged : public Error {
 public:
  using Error::Error;
};

// Stored data is corrupt or missing. Leave the journal's folder as it is, and run `verify` to find
// the first bad record. Then restore a backup, or run `repair`. See docs/durability.md.
class DamageError : public Error {
 public:
  using Error::Error;
};

// The caller asked for a record or a state from before the journal's base. That part of the history
// has been pruned. Engine::base() returns the earliest sequence whose state can still be read.
class PrunedError : public Error {
 public:
  using Error::Error;
};

// The path does not exist, or it holds something other than a journal. A writer creates a journal
// in a missing or empty folder, but never in a folder that holds other files.
class NotAJournal : public Error {
 public:
  using Error::Error;
};

// Another writer, in this process or in another, has the journal open. A journal has at most one
// writer at a time, and any number of readers.
class JournalInUse : public Error {
 public:
  using Error::Error;
};

// The journal needs something that this build lacks: a newer journal format, a machine, or a
// version of an event or of a machine's data. The journal is not damaged. Open it with a build that
// has what the message names.
class VersionError : public Error {
 public:
  using Error::Error;
};

// A machine's own code threw an exception, or its eventless (`Then`) rows kept firing without ever
// stopping. The change was rolled back. If the machine threw, its exception is nested inside the
// MachineError: use std::rethrow_if_nested to get it.
class MachineError : public Error {
 public:
  using Error::Error;
};

}  // namespace recount
