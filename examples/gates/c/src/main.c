// Finds characters that make code read differently from how it runs.

#include "gate.h"

#define TEXT(literal) (&(gate_string_t){(uint8_t *)(literal), sizeof(literal) - 1})

// Every character that the gate looks for takes three bytes of UTF-8, the first of them this one.
enum { LEAD_BYTE = 0xE2, WIDTH = 3 };

static gate_string_t *const BIDI = TEXT("a hidden character reorders this line on screen");
static gate_string_t *const ZERO_WIDTH = TEXT("a character on this line has no width");

static gate_string_t *complaint(const uint8_t bytes[static WIDTH]) {
    if (bytes[0] != LEAD_BYTE || (bytes[1] & 0xC0) != 0x80 || (bytes[2] & 0xC0) != 0x80) {
        return NULL;
    }
    int code = 0x2000 | (bytes[1] & 0x3F) << 6 | (bytes[2] & 0x3F);
    if ((code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069)) {
        return BIDI;
    }
    return code == 0x200B || (code >= 0x2060 && code <= 0x2064) ? ZERO_WIDTH : NULL;
}

static bool is_new(host_list_hunk_t hunks, uint32_t line) {
    for (const host_hunk_t *hunk = hunks.ptr; hunk < hunks.ptr + hunks.len; hunk++) {
        if (line >= hunk->new_start && line < hunk->new_start + hunk->new_lines) {
            return true;
        }
    }
    return false;
}

static void scan(host_borrow_change_t change, gate_list_u8_t content) {
    // A binary file has no hunks, so nothing in it is reported.
    host_list_hunk_t hunks;
    host_method_change_hunks(change, 0, &hunks);
    uint32_t line = 1;
    for (size_t at = 0; at + WIDTH <= content.len; at++) {
        line += content.ptr[at] == '\n';
        gate_string_t *message = complaint(content.ptr + at);
        if (message && is_new(hunks, line)) {
            host_own_finding_t owned =
                host_method_change_report(change, &line, TEXT("invisible"), message);
            host_borrow_finding_t finding = host_borrow_finding(owned);
            host_method_finding_suggest(finding, at, at + WIDTH, &(gate_list_u8_t){0});
            host_method_finding_allow_skip(finding);
            host_finding_drop_own(owned);
        }
    }
    host_list_hunk_free(&hunks);
}

static bool check(host_borrow_change_t change, gate_string_t *error) {
    host_own_file_t owned;
    if (!host_method_change_after(change, &owned)) {
        return true;
    }
    host_borrow_file_t file = host_borrow_file(owned);
    gate_list_u8_t content = {0};
    bool ok = host_method_file_kind(file) != HOST_KIND_REGULAR ||
              host_method_file_read(file, &content, error);
    scan(change, content);
    gate_list_u8_free(&content);
    host_file_drop_own(owned);
    return ok;
}

void exports_gate_describe(gate_string_t *manifest) {
    gate_string_dup(manifest, "{\"name\": \"invisible-characters\", \"version\": \"0.1.0\","
                              " \"description\": \"Finds zero-width and reordering characters\","
                              " \"traits\": [\"per-file\"]}");
}

bool exports_gate_run(gate_borrow_request_t request, gate_string_t *error) {
    host_list_own_change_t changes;
    host_method_request_changes(request, &changes);
    bool ok = true;
    for (size_t i = 0; ok && i < changes.len; i++) {
        ok = check(host_borrow_change(changes.ptr[i]), error);
    }
    host_list_own_change_free(&changes);
    return ok;
}
