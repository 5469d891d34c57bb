// Pictures as text for a terminal, and as SVG.

#include "fly/Picture.h"

// Light enough for black text. `terminal` is the nearest of xterm's 256 colours.
static const struct {
  const char *svg;
  int terminal;
} palette[] = {{"#a6cee3", 153}, {"#b2df8a", 150}, {"#fdbf6f", 215}, {"#cab2d6", 182},
               {"#ffffb3", 229}, {"#fb9a99", 210}, {"#8dd3c7", 116}, {"#d9d9d9", 253}};

static size_t shadeOf(FlyCell cell) { return (uint64_t)cell.colour % FLY_COUNT(palette); }

static int digitsOf(int64_t count) {
  int digits = 1;
  for (--count; count >= 10; count /= 10)
    ++digits;
  return digits;
}

// With `lines`, each word of a label counts by itself.
static int widestLabel(FlyPicture picture, bool lines) {
  size_t widest = (size_t)digitsOf(picture.columns);
  for (int64_t i = 0; i < picture.rows * picture.columns; ++i)
    for (const char *word = picture.cells[i].label; word && *word;) {
      size_t length = lines ? strcspn(word, " ") : strlen(word);
      widest = length > widest ? length : widest;
      word += length + (word[length] == ' ');
    }
  return (int)widest;
}

void flyDrawText(FlyText *out, FlyPicture picture, bool hasColour) {
  int width = widestLabel(picture, false) + 1, margin = digitsOf(picture.rows);
  flyTextFormat(out, "%*s ", margin, "");
  for (int64_t column = 0; column < picture.columns; ++column)
    flyTextFormat(out, " %*lld", width, (long long)column);
  for (int64_t row = 0; row < picture.rows; ++row) {
    flyTextFormat(out, "\n%*lld:", margin, (long long)row);
    for (int64_t column = 0; column < picture.columns; ++column) {
      FlyCell cell = picture.cells[row + column * picture.rows];
      if (hasColour && cell.label)
        flyTextFormat(out, "\x1b[30;48;5;%dm %*s\x1b[0m", palette[shadeOf(cell)].terminal, width,
                      cell.label);
      else
        flyTextFormat(out, " %*s", width, cell.label ? cell.label : ".");
    }
  }
  flyTextPut(out, "\n");
}

//===-- SVG -------------------------------------------------------------------------------------===

enum { CHARACTER = 7, LINE = 12, PADDING = 8, MARGIN = 30, HEADING = 42, WIDEST_ROW = 1200 };

typedef struct Box {
  int64_t x, y, width, height;
} Box;

static void putText(FlyText *out, int64_t x, int64_t y, const char *style, const char *text,
                    size_t length) {
  flyTextFormat(out, "<text x=\"%lld\" y=\"%lld\"%s>", (long long)x, (long long)y, style);
  for (size_t i = 0; i < length; ++i)
    if (text[i] == '<' || text[i] == '>' || text[i] == '&')
      flyTextFormat(out, "&#%d;", text[i]);
    else
      flyTextAppend(out, text + i, 1);
  flyTextPut(out, "</text>");
}

static void putIndex(FlyText *out, int64_t x, int64_t y, int64_t index) {
  const char *text = flyFormat(out->arena, "%lld", (long long)index);
  putText(out, x, y, " fill=\"#666\"", text, strlen(text));
}

static Box cellSize(FlyPicture picture) {
  bool hasTwoLines = picture.rows && picture.cells[0].label && strchr(picture.cells[0].label, ' ');
  return (Box){.width = widestLabel(picture, true) * CHARACTER + PADDING,
               .height = (1 + hasTwoLines) * LINE + PADDING};
}

static void drawCell(FlyText *out, FlyCell cell, Box box) {
  flyTextFormat(out, "<rect x=\"%lld\" y=\"%lld\" width=\"%lld\" height=\"%lld\" fill=\"%s\"/>",
                (long long)box.x, (long long)box.y, (long long)box.width, (long long)box.height,
                cell.label ? palette[shadeOf(cell)].svg : "#fff");
  int64_t y = box.y + PADDING / 2 + LINE - 2;
  for (const char *word = cell.label; word && *word; y += LINE) {
    size_t length = strcspn(word, " ");
    putText(out, box.x + box.width / 2, y, "", word, length);
    word += length + (word[length] == ' ');
  }
  flyTextPut(out, "\n");
}

static void drawPicture(FlyText *out, FlyPicture picture, int64_t x, int64_t y) {
  Box cell = cellSize(picture);
  putText(out, x + MARGIN, y + LINE + PADDING, " class=\"title\"", picture.title,
          strlen(picture.title));
  for (int64_t column = 0; column < picture.columns; ++column)
    putIndex(out, x + MARGIN + column * cell.width + cell.width / 2, y + HEADING - 4, column);
  for (int64_t row = 0; row < picture.rows; ++row) {
    cell.y = y + HEADING + row * cell.height;
    putIndex(out, x + MARGIN - LINE, cell.y + cell.height / 2 + 4, row);
    for (int64_t column = 0; column < picture.columns; ++column) {
      cell.x = x + MARGIN + column * cell.width;
      drawCell(out, picture.cells[row + column * picture.rows], cell);
    }
  }
}

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

// Pictures stand side by side while they fit.
void flyDrawSvg(FlyText *out, FlyPictures pictures) {
  FlyText body = {out->arena};
  Box all = {0};
  FLY_FOR_EACH (picture, pictures) {
    Box cell = cellSize(*picture);
    int64_t width =
        MARGIN + PADDING +
        larger(picture->columns * cell.width, (int64_t)strlen(picture->title) * (CHARACTER + 1));
    if (all.x + width > WIDEST_ROW)
      all = (Box){0, all.height, all.width, all.height};
    drawPicture(&body, *picture, all.x, all.y);
    all.x += width;
    all.width = larger(all.width, all.x);
    all.height = larger(all.height, all.y + HEADING + picture->rows * cell.height + PADDING);
  }
  flyTextFormat(out,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%lld\" height=\"%lld\">\n"
                "<style>text{font:11px monospace;text-anchor:middle}"
                ".title{font:bold 13px monospace;text-anchor:start}rect{stroke:#fff}</style>\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
                (long long)all.width, (long long)all.height, flyTextString(&body));
}
