#include "arch/x86_64/encoding.h"

/* What follows each opcode:  . nothing   m ModRM   b, w, d an immediate of 1, 2, 4 bytes   z 2 or 4 bytes
 * v 2, 4 or 8   a an address   e 3 bytes   B, Z ModRM and b or z   t, T the same, for TEST only
 * p a prefix follows   x invalid in 64-bit mode, or an escape that is taken before the table is read. */
static const char primary_forms[] = "mmmmbzxxmmmmbzxx"
                                    "mmmmbzxxmmmmbzxx"
                                    "mmmmbzpxmmmmbzpx"
                                    "mmmmbzpxmmmmbzpx"
                                    "pppppppppppppppp"
                                    "................"
                                    "xxxmppppzZbB...."
                                    "bbbbbbbbbbbbbbbb"
                                    "BZxBmmmmmmmmmmmm"
                                    "..........x....."
                                    "aaaa....bz......"
                                    "bbbbbbbbvvvvvvvv"
                                    "BBw.xxBZe.w..bx."
                                    "mmmmxxx.mmmmmmmm"
                                    "bbbbbbbbddxb...."
                                    "p.pp..tT......mm";

static const char secondary_forms[] = "mmmmx.....x.xm.B"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmxxxxmmmmmmmm"
                                      "......x.xxxxxxxx"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm"
                                      "BBBBmmm.mmmmmmmm"
                                      "dddddddddddddddd"
                                      "mmmmmmmmmmmmmmmm"
                                      "...mBmxx...mBmmm"
                                      "mmmmmmmmmmBmmmmm"
                                      "mmBmBBBm........"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm"
                                      "mmmmmmmmmmmmmmmm";

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

struct reader {
    const uint8_t *code;
    size_t size, at;
    uint8_t rex;
    bool short_operand, short_address;
};

static uint8_t take_byte(struct reader *reader)
{
    size_t at = reader->at++;
    return at < reader->size ? reader->code[at] : 0;
}

static int64_t take_signed(struct reader *reader, unsigned width)
{
    uint64_t value = 0;

    if (!width)
        return 0;
    for (unsigned i = 0; i < width; i++)
        value |= (uint64_t)take_byte(reader) << 8 * i;
    return (int64_t)(value << (64 - 8 * width)) >> (64 - 8 * width);
}

static uint8_t extend(const struct reader *reader, unsigned low_bits, unsigned rex_bit)
{
    return (uint8_t)((low_bits & 7) | (reader->rex & rex_bit ? 8 : 0));
}

/* Returns the first byte that is no prefix. */
static uint8_t take_prefixes(struct reader *reader, struct encoding *encoding)
{
    uint8_t byte;

    while (primary_forms[byte = take_byte(reader)] == 'p') {
        reader->rex = (byte & 0xf0) == 0x40 ? byte : 0;
        reader->short_operand |= byte == 0x66;
        reader->short_address |= byte == 0x67;
        encoding->is_locked |= byte == 0xf0;
        encoding->has_segment |= byte == 0x64 || byte == 0x65;
    }
    return byte;
}

/* VEX and EVEX hold REX's bits, the first three inverted. */
static void take_vector_prefix(struct reader *reader, struct encoding *encoding, uint8_t escape)
{
    uint8_t first = take_byte(reader);

    encoding->is_vector = true;
    if (escape == 0xc5) {
        reader->rex = first & 0x80 ? 0 : REX_R;
        encoding->map = MAP_0F;
        return;
    }
    reader->rex = (uint8_t)((~first >> 5 & 7) | (take_byte(reader) & 0x80 ? REX_W : 0));
    encoding->map = first & (escape == 0x62 ? 0x07 : 0x1f);
    if (escape == 0x62)
        take_byte(reader);
}

static char take_opcode(struct reader *reader, struct encoding *encoding)
{
    uint8_t byte = take_prefixes(reader, encoding);

    encoding->has_rex = reader->rex;
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
        take_vector_prefix(reader, encoding, byte);
        byte = take_byte(reader);
        /* Map 4 holds APX's integer instructions, which move sp in ways that are not modelled. */
        if (encoding->map == MAP_PRIMARY || encoding->map == 4 || encoding->map > 6)
            return 'x';
    } else if (byte == 0x0f) {
        byte = take_byte(reader);
        encoding->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
        if (encoding->map != MAP_0F)
            byte = take_byte(reader);
    }
    encoding->opcode = byte;
    if (encoding->map <= MAP_0F)
        return (encoding->map == MAP_0F ? secondary_forms : primary_forms)[byte];
    return encoding->map == MAP_0F3A ? 'B' : 'm';
}

static void take_modrm(struct reader *reader, struct encoding *encoding)
{
    uint8_t modrm = take_byte(reader), base = modrm & 7;
    unsigned mode = modrm >> 6;

    encoding->reg = extend(reader, modrm >> 3, REX_R);
    if (mode == 3) {
        encoding->rm = extend(reader, base, REX_B);
        return;
    }
    if (base == RSP) {
        uint8_t sib = take_byte(reader);
        encoding->index = extend(reader, sib >> 3, REX_X);
        encoding->has_index = encoding->index != RSP;
        base = sib & 7;
    }
    bool has_base = mode != 0 || base != RBP;
    if (has_base)
        encoding->base = extend(reader, base, REX_B);
    encoding->displacement = (int32_t)take_signed(reader, mode == 1 ? 1 : mode == 2 || !has_base ? 4 : 0);
}

static unsigned immediate_width(char form, const struct reader *reader, const struct encoding *encoding)
{
    unsigned operand = reader->short_operand && !encoding->is_wide ? 2 : 4;
    bool is_test = (encoding->reg & 7) < 2;

    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'z':
    case 'Z':
        return operand;
    case 'v':
        return encoding->is_wide ? 8 : operand;
    case 'a':
        return reader->short_address ? 4 : 8;
    case 't':
        return is_test;
    case 'T':
        return is_test ? operand : 0;
    default:
        return 0;
    }
}

bool x86_64_split(const uint8_t *code, size_t size, struct encoding *encoding)
{
    struct reader reader = {.code = code, .size = size < LONGEST_INSTRUCTION ? size : LONGEST_INSTRUCTION};

    *encoding = (struct encoding){.rm = REGISTER_NONE, .base = REGISTER_NONE};
    char form = take_opcode(&reader, encoding);
    if (form == 'x')
        return false;
    encoding->is_wide = reader.rex & REX_W;
    encoding->opcode_register = extend(&reader, encoding->opcode, REX_B);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T')
        take_modrm(&reader, encoding);
    encoding->immediate = take_signed(&reader, immediate_width(form, &reader, encoding));
    encoding->length = (uint8_t)reader.at;
    return reader.at <= reader.size;
}

/* Whether the opcode may transfer control, or loads a constant into the register for trap requests. Near
 * branches, jumps and calls need no test here, because their form is not one that is skimmed. */
static bool stops_skim(unsigned opcode, bool is_secondary)
{
    if (is_secondary)
        return opcode == 0x0b;
    return (opcode & 0xf0) == 0x70 || opcode == 0xb8 + RSI || opcode == 0xc3 || opcode == 0xcc ||
           opcode == 0xeb || opcode == 0xf4 || opcode == 0xff;
}

/* The length from the opcode on, without what a ModRM byte adds, of the instructions that are skimmed. */
enum { HAS_MODRM = 8, WIDENS = 16, SKIMMED_LENGTH = 7 };

static uint8_t skimmed_form(unsigned opcode, bool is_secondary)
{
    static const uint8_t by_form[128] = {['.'] = 1,
                                         ['b'] = 2,
                                         ['z'] = 5,
                                         ['v'] = 5 | WIDENS,
                                         ['m'] = 1 | HAS_MODRM,
                                         ['B'] = 2 | HAS_MODRM,
                                         ['Z'] = 5 | HAS_MODRM};
    return stops_skim(opcode, is_secondary)
               ? 0
               : by_form[(int)(is_secondary ? secondary_forms : primary_forms)[opcode]];
}

/* Compiled code is an unpredictable mix of instructions, so a decoder's time goes to mispredicted branches.
 * This function computes lengths with almost no branches. */
size_t x86_64_skim(const uint8_t *code, size_t size, size_t wanted)
{
    static const uint8_t displacement_by_mode[] = {0, 1, 4, 0};
    static uint8_t forms[2][256];
    size_t at = 0;

    for (unsigned i = forms[1][0xff] ? 512 : 0; i < 512; i++)
        forms[i / 256][i % 256] = skimmed_form(i % 256, i / 256);
    while (at < wanted && at + LONGEST_INSTRUCTION <= size) {
        const uint8_t *byte = code + at;
        unsigned has_rex = (byte[0] & 0xf0) == 0x40, is_wide = (byte[0] & 0xf8) == 0x48;
        unsigned has_vex = byte[0] == 0xc5, is_secondary = has_vex | (byte[has_rex] == 0x0f);
        unsigned pads = (byte[0] == 0x66) & (byte[1] == 0x90);
        unsigned prefixes = has_rex + has_vex + is_secondary + pads;
        byte += prefixes;
        unsigned form = forms[is_secondary][byte[0]], mode = byte[1] >> 6;
        if (!form)
            break;
        unsigned has_sib = (mode != 3) & ((byte[1] & 7) == RSP);
        unsigned lacks_base = (mode == 0) & ((byte[1 + has_sib] & 7) == RBP);
        unsigned operand = 1 + has_sib + displacement_by_mode[mode] + 4 * lacks_base;
        at += prefixes + (form & SKIMMED_LENGTH) + operand * (form / HAS_MODRM & 1) +
              4 * (is_wide & form / WIDENS);
    }
    return at;
}
