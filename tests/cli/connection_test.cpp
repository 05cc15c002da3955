// Connection strings on the command line. No test here reaches a server: each host is a folder that
// has no socket.

#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

void expect_error_without_password(const Arguments& arguments, const std::string& cause) {
  SCOPED_TRACE(testing::PrintToString(arguments));
  const ToolResult result = run_tool(arguments);
  EXPECT_EQ(result.exit, 2);
  EXPECT_THAT(result.err, testing::HasSubstr(cause));
  EXPECT_THAT(result.out + result.err, testing::Not(testing::ContainsRegex("hun|ter2")));
}

TEST(ConnectionString, AMistakeIsNamedWithoutThePassword) {
  for (const char* text :
       {"postgresql://me:hun/ter2@%2Fnowhere/app", "postgresql://me:hun@ter2@%2Fnowhere/app",
        "postgresql://me:12/hunter2@%2Fnowhere/app", "postgresql://me:hun%zzter2@%2Fnowhere/app",
        "postgresql://me:hunter2@[::1/app", "postgresql://%2Fnowhere/app?password=hun&ter2",
        "postgresql://%2Fnowhere/app?password=hun&ter2=x", "postgresql://me:hunter2",
        "jdbc:postgresql://me:hunter2@%2Fnowhere/app",
        "postgresql+psycopg://me:hunter2@%2Fnowhere/app", "postgresql:/me:hunter2@%2Fnowhere/app",
        "host=/nowhere password=hun ter2", "host=/nowhere password='hunter2",
        "host=/nowhere user= password=hunter2", "host=/nowhere password=hun \"ter2\"=x",
        "Host=/nowhere;Password=hunter2", "host=/nowhere;Password=hunter2",
        "host=/nowhere;Pwd=hunter2"}) {
    expect_error_without_password({"info", "-f", text, "--name", "doors"},
                                  "connection string is not valid");
  }
}

TEST(ConnectionString, NoMisuseOfACommandShowsThePassword) {
  const Scratch scratch;
  const std::string url = "postgresql://me:hunter2@%2Fnowhere/app";
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{"why", "-f", url, "--name", "doors"},
       "the journal \"doors\" in postgresql://me@/nowhere/app: the database is unavailable"},
      {{"why", "-f" + url, "--name", "doors"}, "unavailable"},
      {{"why", "--filename=host=/nowhere password=hunter2", "--name", "doors"}, "unavailable"},
      {{"why", "-f", "host=/nowhere", "password=hunter2"}, "put it in quotes"},
      {{"why", "-f", url, "--name", url}, "take a database"},
      {{"why", "-f", url}, "--name is required"},
      {{"why", "-f", demo_capture, "--name", "web"}, "write KIND/NAME"},
      {{"why", "-f", url, "-f", demo_capture, "--name", "doors"}, "must be the only source"},
      {{"why", "-f", demo_capture, url}, "take a database"},
      {{"info", url}, "-f is required"},
      {{"info", "-f", url, "--name", "doors", "--tu=" + url}, "not expected"},
      {{url}, "there is no command"},
      {{"prune", "-f", url, "--name", "doors", "--before", "1d"}, "give the host a retention"},
      {{"repair", "-f", url, "--name", "doors", "--into", scratch / "new"}, "cannot be repaired"},
      {{"checkpoint", "-f", url}, "stop it cleanly"},
      {{"import", "-f", url, "--name", "doors", "--into", scratch / "new"}, "recount backup"},
      {{"import", "-f", demo_capture, "--into", url}, "take a database"},
      {{"backup", "-f", url, "--name", "doors", "--into", scratch / "new"}, "unavailable"},
      {{"share", "-f", scratch / "journal", "--to", "app", "--name", "doors"},
       "--to needs a PostgreSQL connection string"},
      {{"share", "-f", url, "--to", url, "--name", "doors"}, "share takes a folder"}};
  for (const auto& [arguments, cause] : cases) expect_error_without_password(arguments, cause);
  EXPECT_THAT(scratch.contents(), testing::IsEmpty());
}

TEST(ConnectionString, AFileWithSuchANameIsStillAFile) {
  const Scratch scratch;
  const std::string dump = scratch.write(
      "password=a.json", R"({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}})");
  EXPECT_EQ(run_tool({"status", "-f", dump}).exit, 0);
}

}  // namespace
}  // namespace recount::test
