// The C++ classes of Fly's ops, as TableGen makes them.

#ifndef FLY_OPS_HPP
#define FLY_OPS_HPP

#include "Fly/Dialect.hpp"

#define GET_OP_CLASSES
#include "Fly/FlyOps.h.inc"
#define GET_OP_CLASSES
#include "Fly/FlyROCDLOps.h.inc"
#define GET_OP_CLASSES
#include "Fly/FlyNVVMOps.h.inc"

#endif
