// The LDS bank conflicts of an access, by the simulator's model, and the search for a swizzle.

#include "Sim/Sim.h"
#include "fly/Picture.h"

enum { WIDEST_ACCESS_BITS = 128, LARGEST_MASK = 5, LARGEST_SHIFT = 10 };

// The offsets of each thread's values. A thread moves `run` of them at once.
typedef struct Access {
  FlyBankQuestion question;
  int64_t threads, values, run;
  int64_t *offsets;
} Access;

static bool liesInRuns(const Access *access, int64_t run) {
  for (int64_t i = 0; i < access->threads * access->values; ++i)
    if (access->offsets[i] != access->offsets[i - i % run] / run * run + i % run)
      return false;
  return access->values % run == 0;
}

static Access accessTo(FlyAlgebra *alg, FlyBankQuestion question, const FlyFunction *layout,
                       FlyOwnership own) {
  Access access = {question, own.threads, own.values,
                   WIDEST_ACCESS_BITS / flyMemoryBits(question.element),
                   FLY_NEW_ARRAY(alg->arena, int64_t, own.threads *own.values)};
  for (int64_t i = 0; i < own.threads * own.values; ++i) {
    const FlyTuple *offset = flyFunctionApply(alg, layout, flyConstantLeaf(alg, own.elements[i]));
    if (!flyIsInteger(offset) || offset->n.value < 0 || offset->n.value > INT32_MAX)
      flyRefuse(alg, "offsets in LDS are integers from 0 to 2^31");
    access.offsets[i] = offset->n.value;
  }
  while (access.run > 1 && !liesInRuns(&access, access.run))
    access.run /= 2;
  return access;
}

static int64_t bytesOf(const Access *access) {
  return (access->run * flyMemoryBits(access->question.element) + 7) / 8;
}

static int64_t countConflicts(const Access *access, FlySwizzle swizzle, bool *isKnown) {
  const FlyChip *chip = access->question.chip;
  int64_t conflicts = 0;
  for (int64_t first = 0; first < access->threads; first += chip->waveSize)
    for (int64_t value = 0; value < access->values; value += access->run) {
      uint64_t addresses[64];
      unsigned lanes = 0;
      for (; lanes < chip->waveSize && first + lanes < access->threads; ++lanes) {
        int64_t offset = access->offsets[(first + lanes) * access->values + value];
        addresses[lanes] = (uint64_t)(flySwizzleConstant(swizzle, offset) *
                                      flyMemoryBits(access->question.element) / 8);
      }
      conflicts += flySimBankConflicts(chip->name, addresses, lanes, (unsigned)bytesOf(access),
                                       access->question.writes, isKnown);
    }
  return conflicts;
}

// Of those that keep each access whole, the simplest with the fewest conflicts.
static FlySwizzle bestSwizzle(const Access *access, int64_t *conflicts) {
  FlySwizzle best = {0};
  bool isKnown;
  *conflicts = countConflicts(access, best, &isKnown);
  for (int mask = 1; mask <= LARGEST_MASK; ++mask)
    for (int base = __builtin_ctzll((uint64_t)access->run), last = base + 3; base <= last; ++base)
      for (int shift = mask; shift <= LARGEST_SHIFT && *conflicts; ++shift) {
        FlySwizzle swizzle = {mask, base, shift};
        int64_t count = countConflicts(access, swizzle, &isKnown);
        best = count < *conflicts ? swizzle : best;
        *conflicts = count < *conflicts ? count : *conflicts;
      }
  return best;
}

static FlyOwnership ownersOf(FlyAlgebra *alg, FlyBankQuestion question) {
  const FlyLayout *plain = question.layout->plain;
  if (question.access)
    return flyOwnershipOf(alg, question.access, question.side, plain);
  FlyOwnership own = {.threads = flySize(alg, flyMode(plain, 0)).value};
  own.values = flySize(alg, plain).value / own.threads;
  own.elements = FLY_NEW_ARRAY(alg->arena, int64_t, own.threads *own.values);
  for (int64_t i = 0; i < own.threads * own.values; ++i)
    own.elements[i] = i / own.values + i % own.values * own.threads;
  return own;
}

FlyPictures flyExplainBanks(FlyAlgebra *alg, FlyBankQuestion question, FlyText *out) {
  int64_t bits = flyMemoryBits(question.element);
  if (!flyIsPowerOfTwo(bits) || bits > WIDEST_ACCESS_BITS)
    flyRefuse(alg, "the elements must have a power of two bits, up to %d", WIDEST_ACCESS_BITS);
  if (flySize(alg, question.layout->plain).value == 0)
    flyRefuse(alg, "the layout is empty");
  if (alg->error || !bits)
    return (FlyPictures){0};
  // The eight colours are the eight runs of 16 bytes in a line of 32 banks.
  int64_t perColour = WIDEST_ACCESS_BITS / bits;
  FlyPictures pictures = {0};
  FLY_PUSH(alg->arena, pictures, flyPictureOfLayout(alg, question.layout, perColour));
  FlyOwnership own = alg->error ? (FlyOwnership){0} : ownersOf(alg, question);
  const FlyFunction *plain = flyPlainFunction(alg, question.layout->plain);
  Access access = accessTo(alg, question, question.layout, own);
  Access unswizzled = accessTo(alg, question, plain, own);
  if (alg->error)
    return (FlyPictures){0};

  bool isKnown = true;
  long long conflicts = countConflicts(&access, (FlySwizzle){0}, &isKnown);
  long long count = (own.threads + question.chip->waveSize - 1) / question.chip->waveSize *
                    (own.values / access.run);
  flyTextFormat(
      out, "%s: %lld %s%s of %lld bytes a lane, with %lld extra pass%s for bank conflicts%s\n",
      question.chip->name, count, question.writes ? "write" : "read", count == 1 ? "" : "s",
      (long long)bytesOf(&access), conflicts, conflicts == 1 ? "" : "es",
      isKnown ? "" : " (an estimate: the banking of this access is not known)");
  if (conflicts == 0)
    return pictures;
  int64_t left;
  FlySwizzle best = bestSwizzle(&unswizzled, &left);
  if (left >= conflicts) {
    flyTextPut(out, "No swizzle that keeps the accesses whole has fewer.\n");
    return pictures;
  }
  flyTextFormat(out, "With swizzle(%d, %d, %d) there are %lld.\n", best.mask, best.base, best.shift,
                (long long)left);
  const FlyFunction *better =
      flyComposedFunction(alg, flySwizzleFunction(alg, best), flyConstantLeaf(alg, 0), plain);
  FLY_PUSH(alg->arena, pictures, flyPictureOfLayout(alg, better, perColour));
  return pictures;
}
