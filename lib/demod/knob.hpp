#pragma once
#include <cstdlib>
inline double knob(const char* name, double value, int on = 1) { const char* text = std::getenv(name); return !on ? 1 : text ? std::atof(text) : value; }
