// The generic ops. One table of clauses drives their parser, their printer and their verifier.

#ifndef FLY_DIALECT_GENERIC_STATEMENT_H
#define FLY_DIALECT_GENERIC_STATEMENT_H

#include "Dialect/Generic/Expression.h"

typedef enum FlyStatementKind {
  FLY_IMPORT,
  FLY_PARAM,
  FLY_FUNC,
  FLY_KERNEL,
  FLY_ENTRY,
  FLY_LET, // the first of those that stand in a body
  FLY_VAR,
  FLY_SET,
  FLY_DO,
  FLY_FOR,
  FLY_IF,
  FLY_ASSERT,
  FLY_LAUNCH,
  FLY_RETURN,
  FLY_NOT_GENERIC,
} FlyStatementKind;

typedef enum FlyClauseKind {
  FLY_NO_CLAUSE,
  FLY_EXPRESSION_CLAUSE, // this and the next three each have a tree in `expressions`
  FLY_STRING_CLAUSE,
  FLY_CALL_CLAUSE,
  FLY_TYPED_ARGUMENTS_CLAUSE, // a tuple of (value, type) and (value, type, alignment)
  FLY_NAME_CLAUSE,
  FLY_ARGUMENT_CLAUSE,
  FLY_ARGUMENTS_CLAUSE,
  FLY_FLAG_CLAUSE, // a unit attribute, named as the keyword
  FLY_BODY_CLAUSE,
} FlyClauseKind;

typedef struct FlyClause {
  FlyClauseKind kind;
  const char *keyword; // what comes before it, if anything
  bool isOptional;
} FlyClause;

enum { FLY_MAX_CLAUSES = 6 };

typedef struct FlyStatementForm {
  const char *name;
  FlyClause clauses[FLY_MAX_CLAUSES + 1];
} FlyStatementForm;

extern const FlyStatementForm flyStatementForms[FLY_NOT_GENERIC];

static inline bool flyHasTree(const FlyClause *clause) { return clause->kind < FLY_NAME_CLAUSE; }

typedef struct FlyStatement {
  FlyStatementKind kind;
  MlirOperation op;
  const FlyNode *trees[FLY_MAX_CLAUSES]; // null for a clause that is left out
} FlyStatement;

FlyStatementKind flyStatementKindNamed(MlirStringRef name);
static inline FlyStatementKind flyStatementKindOf(MlirOperation op) {
  return flyStatementKindNamed(mlirIdentifierStr(mlirOperationGetName(op)));
}
// False if the op's trees do not fit its clauses, which the verifier rules out.
bool flyReadStatement(FlyArena *arena, MlirOperation op, FlyStatement *statement);
// What a result or a block argument was written as, without its `%`.
MlirStringRef flyValueNameIn(MlirOperation op, intptr_t index);

#endif
