// The result of a sweep, as a table or as JSON.

#include "fly/Tune/Tune.h"

#include <jansson.h>
#include <stdlib.h>

static const struct {
  const char *key;
  int decimals;
  const char *meaning;
} measures[FLY_MEASURE_COUNT + 1] = {
    [FLY_MEASURE_TIME] = {"milliseconds", 4, "the median time of a call"},
    [FLY_MEASURE_CYCLES] = {"estimated_cycles", 0, "the cycles of a call"},
    [FLY_MEASURE_CYCLES_PER_FLOPS] = {"estimated_cycles_per_mflop", 1,
                                      "a SIMD's cycles for a million matrix flops"},
    [FLY_MEASURE_CYCLES_PER_BYTES] = {"estimated_cycles_per_kib", 1,
                                      "a SIMD's cycles for a KiB of data"},
};

// The first that all who remain have, or FLY_MEASURE_COUNT.
static FlyMeasure chooseMeasure(FlyCandidates candidates) {
  for (FlyMeasure measure = 0; measure < FLY_MEASURE_COUNT; ++measure) {
    size_t remaining = 0, scored = 0;
    FLY_FOR_EACH (candidate, candidates) {
      remaining += !candidate->problem;
      scored += !candidate->problem && candidate->outcome.scores[measure] > 0;
    }
    if (scored && scored == remaining)
      return measure;
  }
  return FLY_MEASURE_COUNT;
}

typedef struct Row {
  double score;
  const FlyCandidate *candidate;
} Row;

typedef FLY_ARRAY(Row) Rows;

// Ties stay in the order of the sweep.
static int compareRows(const void *first, const void *second) {
  const Row *a = first, *b = second;
  return (a->score > b->score) - (a->score < b->score)
             ?: (a->candidate > b->candidate) - (a->candidate < b->candidate);
}

//===-- Text ------------------------------------------------------------------------------------===

// So that they can be pasted into a shell.
static void writeDefinitions(FlyText *out, const FlyCandidate *candidate) {
  if (!candidate->definitions.count)
    flyTextPut(out, " (as given)");
  FLY_FOR_EACH (definition, candidate->definitions) {
    const char *quote = strpbrk(*definition, " \t()[]{}<>*?\"'\\$`!&|;#~") ? "'" : "";
    flyTextFormat(out, " -D %s", quote);
    for (const char *at = *definition; *at; ++at)
      flyTextFormat(out, *at == '\'' ? "'\\'%c" : "%c", *at);
    flyTextPut(out, quote);
  }
}

static void writeIfKnown(FlyText *out, unsigned number) {
  flyTextFormat(out, " %10s", number ? flyFormat(out->arena, "%u", number) : "unknown");
}

static void writeHeading(FlyText *out, FlyMeasure measure, const char *chip) {
  const char *meaning = measures[measure].meaning;
  if (!meaning)
    flyTextFormat(out, "Not ranked: nothing was timed, and there is no estimate on %s.\n", chip);
  else if (measure == FLY_MEASURE_TIME)
    flyTextFormat(out, "Ranked by measurement: %s on the %s.\n", meaning, chip);
  else
    flyTextFormat(out, "Ranked by an estimate, not a measurement: %s on %s.\n", meaning, chip);
  if (meaning && measure > FLY_MEASURE_CYCLES)
    flyTextPut(out, "With the arguments after --, trip counts and the grid would count too.\n");
}

static void writeTable(FlyText *out, Rows rows, FlyMeasure measure, const char *chip) {
  writeHeading(out, measure, chip);
  flyTextPut(out, "\n");
  if (measures[measure].key)
    flyTextFormat(out, "%12s %8s", measure == FLY_MEASURE_TIME ? "ms" : "est. cycles", "to best");
  flyTextFormat(out, " %10s %10s %10s  parameters\n", "registers", "LDS", "occupancy");
  FLY_FOR_EACH (row, rows) {
    if (measures[measure].key)
      flyTextFormat(out, "%12.*f %8.2f", measures[measure].decimals, row->score,
                    row->score / rows.items->score);
    writeIfKnown(out, row->candidate->outcome.registers);
    flyTextFormat(out, " %10u", row->candidate->outcome.ldsBytes);
    writeIfKnown(out, row->candidate->outcome.occupancy);
    flyTextPut(out, " ");
    writeDefinitions(out, row->candidate);
    flyTextPut(out, "\n");
  }
}

static void writeDropped(FlyText *out, FlyCandidates candidates) {
  flyTextPut(out, out->length ? "\nDropped:\n" : "Dropped:\n");
  FLY_FOR_EACH (candidate, candidates)
    if (candidate->problem) {
      flyTextPut(out, " ");
      writeDefinitions(out, candidate);
      flyTextFormat(out, "\n    %s\n", candidate->problem);
    }
}

//===-- JSON ------------------------------------------------------------------------------------===

// JSON must be UTF-8, which a path need not be.
static json_t *stringOf(FlyArena *arena, const char *text) {
  json_t *string = json_string(text);
  if (string)
    return string;
  char *ascii = flyArenaString(arena, text, strlen(text));
  for (char *at = ascii; *at; ++at)
    if (*at & 0x80)
      *at = '?';
  return json_string(ascii);
}

static json_t *describe(FlyArena *arena, const FlyCandidate *candidate) {
  json_t *parameters = json_object();
  FLY_FOR_EACH (definition, candidate->definitions) {
    size_t length = strcspn(*definition, "=");
    json_object_setn_new(parameters, *definition, length,
                         stringOf(arena, *definition + length + 1));
  }
  return json_pack("{so}", "parameters", parameters);
}

static json_t *numberIfKnown(unsigned number) {
  return number ? json_integer(number) : json_null();
}

static void writeJson(FlyText *out, Rows rows, FlyCandidates candidates, FlyMeasure measure,
                      const char *chip) {
  json_t *kept = json_array(), *dropped = json_array();
  FLY_FOR_EACH (row, rows) {
    const FlyOutcome *outcome = &row->candidate->outcome;
    json_t *object = describe(out->arena, row->candidate);
    if (measures[measure].key)
      json_object_set_new(object, measures[measure].key, json_real(row->score));
    json_object_set_new(object, "registers", numberIfKnown(outcome->registers));
    json_object_set_new(object, "lds_bytes", json_integer(outcome->ldsBytes));
    json_object_set_new(object, "occupancy", numberIfKnown(outcome->occupancy));
    json_array_append_new(kept, object);
  }
  FLY_FOR_EACH (candidate, candidates)
    if (candidate->problem) {
      json_t *object = describe(out->arena, candidate);
      json_object_set_new(object, "reason", stringOf(out->arena, candidate->problem));
      json_array_append_new(dropped, object);
    }
  json_t *whole = json_pack("{ss ss? so so}", "target", chip, "ranked_by", measures[measure].key,
                            "candidates", kept, "dropped", dropped);
  char *text = json_dumps(whole, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
  flyTextFormat(out, "%s\n", text);
  free(text);
  json_decref(whole);
}

void flyWriteRanking(FlyCandidates candidates, const char *chip, bool json, FlyText *out) {
  FlyMeasure measure = chooseMeasure(candidates);
  Rows rows = {0};
  FLY_FOR_EACH (candidate, candidates)
    if (!candidate->problem)
      FLY_PUSH(
          out->arena, rows,
          (Row){measure < FLY_MEASURE_COUNT ? candidate->outcome.scores[measure] : 0, candidate});
  if (rows.count)
    qsort(rows.items, rows.count, sizeof *rows.items, compareRows);
  if (json)
    writeJson(out, rows, candidates, measure, chip);
  if (!json && rows.count)
    writeTable(out, rows, measure, chip);
  if (!json && rows.count < candidates.count)
    writeDropped(out, candidates);
}
