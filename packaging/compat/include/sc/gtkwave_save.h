#pragma once

#include "sc/probe.h"
#include "sc/waves/gtkwave_save.h"
