// `fly`: picks a command and runs it.

#include "Support/Spelling.h"
#include "fly/Commands.h"

#include <stdio.h>

static const FlyCommand *const commands[] = {&flyCompileCommand, &flyReportCommand, &flyRunCommand,
                                             &flyTuneCommand, &flyLayoutCommand};

static void printOverview(FILE *out) {
  fputs("Usage: fly COMMAND [OPTION]... FILE...\n\n", out);
  for (size_t i = 0; i < FLY_COUNT(commands); ++i)
    fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
  fputs("\n`fly COMMAND --help` lists a command's options.\n", out);
}

static bool asks(int argc, char **argv, const char *option, const char *shortOption) {
  for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; ++i)
    if (strcmp(argv[i], option) == 0 || strcmp(argv[i], shortOption) == 0)
      return true;
  return false;
}

static void refuseCommand(const char *name) {
  FlyArena arena = {0};
  FlySpelling spelling = {name};
  for (size_t i = 0; i < FLY_COUNT(commands); ++i)
    flySpellingOffer(&spelling, commands[i]->name);
  fprintf(stderr, "fly: error: unknown command '%s'%s\n", name,
          flySpellingHint(&arena, &spelling, ""));
  flyArenaRelease(&arena);
}

int main(int argc, char **argv) {
  const FlyCommand *command = NULL;
  for (size_t i = 0; argc > 1 && i < FLY_COUNT(commands); ++i)
    if (strcmp(argv[1], commands[i]->name) == 0)
      command = commands[i];

  if (asks(argc, argv, "--version", "-V")) {
    printf("fly %s\n", flyGetVersion().data);
    return FLY_EXIT_SUCCESS;
  }
  bool wantsHelp = asks(argc, argv, "--help", "-h");
  if (command && wantsHelp) {
    fputs(command->usage, stdout);
    return FLY_EXIT_SUCCESS;
  }
  if (!command) {
    if (argc > 1 && !wantsHelp)
      refuseCommand(argv[1]);
    printOverview(wantsHelp ? stdout : stderr);
    return wantsHelp ? FLY_EXIT_SUCCESS : FLY_EXIT_BAD_USAGE;
  }
  FlyArena arena = {0};
  FlyExit status = command->run(&arena, argc - 2, argv + 2);
  flyArenaRelease(&arena);
  return status;
}
