// GoogleTest assertions for Status and Result.
#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "lissom/base/result.h"

namespace lissom::testing {

inline Status StatusOf(const Status& status) { return status; }
template <typename T>
Status StatusOf(const Result<T>& result) {
  return result.status();
}

inline ::testing::AssertionResult IsOk(const Status& status) {
  if (status.ok()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << status.c_str();
}

inline ::testing::AssertionResult FailsWith(const Status& status, std::string_view text) {
  if (status.ok()) return ::testing::AssertionFailure() << "it succeeded";
  if (status.message().find(text) != std::string_view::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "the message is: " << status.c_str();
}

}  // namespace lissom::testing

#define ASSERT_OK(...) \
  ASSERT_TRUE(::lissom::testing::IsOk(::lissom::testing::StatusOf(__VA_ARGS__)))
#define EXPECT_OK(...) \
  EXPECT_TRUE(::lissom::testing::IsOk(::lissom::testing::StatusOf(__VA_ARGS__)))
// Expects an error whose message contains `text`.
#define EXPECT_ERROR(expression, text) \
  EXPECT_TRUE(::lissom::testing::FailsWith(::lissom::testing::StatusOf(expression), text))
