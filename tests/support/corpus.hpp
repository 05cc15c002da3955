#pragma once

#include <cstdlib>
#include <string>

#include <gtest/gtest.h>

namespace recount::test {

// For tests of other projects' files, which this repository does not hold.
struct PublicCorpus : testing::Test {
  void SetUp() override {
    const char* corpus = std::getenv("RECOUNT_CORPUS");
    if (corpus == nullptr || *corpus == '\0') GTEST_SKIP() << "RECOUNT_CORPUS is not set";
    root = std::string(corpus) + "/public/";
  }

  std::string root;
};

}  // namespace recount::test
