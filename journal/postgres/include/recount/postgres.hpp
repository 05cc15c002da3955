#pragma once

// Names a shared journal in PostgreSQL 15 or later. Link recount::postgres, and pass the result to
// a class or a function of <recount/replica.hpp>. See docs/replication.md.

#include <string>

#include <recount/shared_journal.hpp>

namespace recount {

// `connection` is a libpq connection string, such as "host=db dbname=app" or
// "postgresql://db1,db2,db3/app". What it leaves out comes from libpq's environment variables and
// password file. `name` is the journal's name in that database.
//
// It does not connect. Throws UsageError if the string is not valid, or the name is empty. No
// message holds the password.
[[nodiscard]] SharedJournal postgres(const std::string& connection, std::string name);

}  // namespace recount
