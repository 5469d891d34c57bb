// Expressions as builtin attributes, so that the generic form and bytecode need no code of ours.

#include "Dialect/Generic/Expression.h"

#include <math.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

enum { TAG, LOCATION, PAYLOAD };

MlirAttribute flyAttributeOfNode(FlyArena *arena, MlirContext context, const FlyNode *node) {
  MlirAttribute *items = FLY_NEW_ARRAY(arena, MlirAttribute, PAYLOAD + node->parts.count + 1);
  items[TAG] = mlirStringAttrGet(context, flyStringRef(flyNodeForms[node->kind].tag));
  items[LOCATION] = mlirLocationGetAttribute(node->location);
  intptr_t count = PAYLOAD;
  if (node->text)
    items[count++] = mlirStringAttrGet(context, flyStringRef(node->text));
  if (node->kind == FLY_NODE_VALUE || node->kind == FLY_NODE_INTEGER)
    items[count++] = mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), node->integer);
  if (node->kind == FLY_NODE_REAL)
    items[count++] = mlirFloatAttrDoubleGet(context, mlirF64TypeGet(context), node->real);
  FLY_FOR_EACH (part, node->parts)
    items[count++] = flyAttributeOfNode(arena, context, *part);
  return mlirArrayAttrGet(context, count, items);
}

static bool readText(FlyArena *arena, FlyNode *node, MlirAttribute payload) {
  if (!mlirAttributeIsAString(payload))
    return false;
  MlirStringRef text = mlirStringAttrGetValue(payload);
  node->text = flyArenaString(arena, text.data, text.length);
  if (node->kind == FLY_NODE_STRING)
    return strlen(node->text) == text.length;
  return text.length && flyWordLength(node->text) == text.length &&
         (node->kind == FLY_NODE_SYMBOL ||
          (!flyIsReservedWord(node->text) && strncmp(node->text, "fly.", 4) != 0));
}

static bool readNumber(FlyNode *node, MlirAttribute payload, int64_t valueCount) {
  if (node->kind == FLY_NODE_REAL) {
    if (!mlirAttributeIsAFloat(payload) || !mlirTypeIsAF64(mlirAttributeGetType(payload)))
      return false;
    node->real = mlirFloatAttrGetValueDouble(payload);
    return isfinite(node->real) && !signbit(node->real);
  }
  if (!mlirAttributeIsAInteger(payload) ||
      !flyNumberSame(flyNumberOfType(mlirAttributeGetType(payload)), flyIntNumber(64)))
    return false;
  node->integer = mlirIntegerAttrGetValueInt(payload);
  return node->integer >= 0 && (node->kind != FLY_NODE_VALUE || node->integer < valueCount);
}

static bool hasRightCount(FlyNodeKind kind, intptr_t count) {
  if (kind == FLY_NODE_TUPLE || kind == FLY_NODE_CALL || kind == FLY_NODE_INDEX)
    return count >= (kind != FLY_NODE_TUPLE);
  return count == (kind == FLY_NODE_STAR ? 0
                   : kind == FLY_NODE_IF ? 3
                   : kind < FLY_NODE_OR  ? 1
                                         : 2);
}

typedef struct Reader {
  FlyArena *arena;
  int64_t valueCount;
  // Attributes are shared, so a small one could stand for a huge tree.
  size_t nodesLeft;
} Reader;

static const FlyNode *read(Reader *reader, MlirAttribute array, unsigned depth) {
  intptr_t count = mlirAttributeIsAArray(array) ? mlirArrayAttrGetNumElements(array) : 0;
  if (count < PAYLOAD || depth >= FLY_MAX_EXPRESSION_DEPTH || reader->nodesLeft-- == 0)
    return NULL;
  MlirAttribute tag = mlirArrayAttrGetElement(array, TAG);
  MlirAttribute location = mlirArrayAttrGetElement(array, LOCATION);
  if (!mlirAttributeIsAString(tag) || !mlirAttributeIsALocation(location))
    return NULL;
  FlyNode *node = FLY_NEW(reader->arena, FlyNode);
  node->location = mlirLocationFromAttribute(location);
  MlirStringRef name = mlirStringAttrGetValue(tag);
  while (!name.length || *name.data != *flyNodeForms[node->kind].tag ||
         !mlirStringRefEqual(name, flyStringRef(flyNodeForms[node->kind].tag)))
    if (++node->kind == FLY_NODE_KIND_COUNT)
      return NULL;
  if (!hasRightCount(node->kind, count - PAYLOAD))
    return NULL;
  if (node->kind < FLY_NODE_STAR) {
    MlirAttribute payload = mlirArrayAttrGetElement(array, PAYLOAD);
    bool isText = node->kind >= FLY_NODE_SYMBOL && node->kind <= FLY_NODE_STRING;
    bool isValid = isText ? readText(reader->arena, node, payload)
                          : readNumber(node, payload, reader->valueCount);
    return isValid ? node : NULL;
  }
  for (intptr_t i = PAYLOAD; i < count; ++i) {
    const FlyNode *part = read(reader, mlirArrayAttrGetElement(array, i), depth + 1);
    if (!part)
      return NULL;
    FLY_PUSH(reader->arena, node->parts, part);
  }
  return node;
}

const FlyNode *flyNodeOfAttribute(FlyArena *arena, MlirAttribute attribute, int64_t valueCount) {
  enum { MAX_NODES = 1 << 20 };
  return read(&(Reader){arena, valueCount, MAX_NODES}, attribute, 0);
}
