#pragma once

// What base/precompiled.h is to the product.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/precompiled.h"
