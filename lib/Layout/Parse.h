// Reads the text of tuples, layouts, tiles and index functions. Functions are named for the rules:
//
//   leaf     ::= (int | '?' ('{' ('i32' | 'i64')? ('div' '=' int)? '}')? | '*') ('E' digits)*
//   tuple    ::= leaf | '(' tuple (',' tuple)* ')'
//   layout   ::= tuple ':' tuple
//   tile     ::= leaf | layout | '[' tile ('|' tile)* ']'
//   swizzle  ::= 'S' '<' int ',' int ',' int '>'
//   cswizzle ::= 'CS' '<' int ',' int ',' path ',' int ',' path '>'
//   path     ::= '[' (int (',' int)*)? ']'
//   function ::= (swizzle | cswizzle | layout) ('o' tuple 'o' (layout | '[' function ']'))*

#ifndef FLY_LAYOUT_PARSE_H
#define FLY_LAYOUT_PARSE_H

#include "Layout/Function.h"

// After a failure `next` stays where it was found, and nothing more is read.
typedef struct FlyParser {
  FlyAlgebra *alg;
  const char *next, *end;
  unsigned depth;
} FlyParser;

// The next character that is not white space; 0 at the end or after a failure.
char flyParserPeek(FlyParser *p);
// A token that ends in a letter matches only a whole word.
bool flyParserAccept(FlyParser *p, const char *token);
bool flyParserExpect(FlyParser *p, const char *token);
// Fails with "expected WHAT" and what stands there instead. Always false.
bool flyParserExpected(FlyParser *p, const char *what);
void flyParserExpectEnd(FlyParser *p);
// Reads letters, digits, `_` and `.`; the result may be empty.
const char *flyParseWord(FlyParser *p);
int64_t flyParseInt(FlyParser *p);
// An integer from `low` to `high`, or a failure that names `what`.
int64_t flyParseIntBetween(FlyParser *p, int64_t low, int64_t high, const char *what);

const FlyTuple *flyParseTuple(FlyParser *p);
const FlyLayout *flyParseLayout(FlyParser *p);
const FlyTile *flyParseTile(FlyParser *p);
FlySwizzle flyParseSwizzle(FlyParser *p);
const FlyFunction *flyParseFunction(FlyParser *p);

#endif
