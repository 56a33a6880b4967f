// An asynchronous copy is made at once, and marked, so that the analyses know it may land later.
#include "code/lower/rewrite.hpp"
#include "code/ptx/marks.hpp"

namespace threadmap::ptx {
namespace {

// An mbarrier is one word whose fields are all changed by adding, so that no arrival has to try twice. From the lowest
// bit: the arrivals that are pending, the bytes that are pending, the arrivals of a phase, and the phase.
constexpr u32 bytes_shift = 20;
constexpr u32 expected_shift = 41;
constexpr u32 phase_shift = 61;
constexpr u64 count_mask = (u64{1} << bytes_shift) - 1;

std::string widened(Rewrite& r, const std::string& count, u32 shift) {
    const std::string wide = r.make("b64", "cvt.u64.u32", {r.make("b32", "mov.b32", {count})});
    return r.make("b64", "shl.b64", {wide, std::to_string(shift)});
}

std::string field_of(Rewrite& r, const std::string& word, u32 shift, u64 mask) {
    return r.make("b64", "and.b64", {r.make("b64", "shr.u64", {word, std::to_string(shift)}), std::to_string(mask)});
}

/// Whoever leaves nothing pending starts the next phase. Returns the word as it was.
std::string change_barrier(Rewrite& r, const std::string& barrier, const std::string& change) {
    std::string before = r.make("b64", "atom.release.cta.shared.add.u64", {"[" + barrier + "]", change});
    const std::string after = r.make("b64", "add.u64", {before, change});
    const std::string is_complete =
        r.make("pred", "setp.eq.u64", {field_of(r, after, 0, (u64{1} << expected_shift) - 1), "0"});
    const std::string next = r.make(
        "b64", "add.u64", {field_of(r, after, expected_shift, count_mask), std::to_string(u64{1} << phase_shift)});
    r.add("@{} red.release.cta.shared.add.u64 [{}], {};", is_complete, barrier, next);
    return before;
}

std::string negated(Rewrite& r, const std::string& value) {
    return r.make("b64", "neg.s64", {value});
}

void arrive(Rewrite& r) {
    const std::string given = r.instruction.operands.size() > 2 ? r.text_of(2) : "1";
    const std::string count = r.has("expect_tx") ? "1" : given;
    std::string change = negated(r, widened(r, count, 0));
    if (r.has("expect_tx")) change = r.make("b64", "add.u64", {change, widened(r, given, bytes_shift)});
    if (r.has("arrive_drop")) change = r.make("b64", "sub.u64", {change, widened(r, count, expected_shift)});
    const std::string state = change_barrier(r, r.shared_address_in(1), change);
    if (r.text_of(0) != "_") r.add("mov.b64 {}, {};", r.text_of(0), state);
}

void test_phase(Rewrite& r) {
    const std::string word =
        r.make("b64", fmt::format("ld.acquire.cta.shared.b64.{}", mark::awaits), {"[" + r.shared_address_in(1) + "]"});
    const std::string awaited =
        r.has("parity") ? field_of(r, widened(r, r.text_of(2), 0), 0, 1) : field_of(r, r.text_of(2), phase_shift, 1);
    r.add("setp.ne.u64 {}, {}, {};", r.text_of(0), field_of(r, word, phase_shift, 1), awaited);
}

std::string type_of(const Registers& words) {
    return words.size() == 1 ? "b32" : fmt::format("v{}.b32", words.size());
}

std::string operand_of(const Registers& words) {
    return words.size() == 1 ? words[0] : in_braces(words);
}

/// If fewer bytes are `wanted` than the words have.
void load_a_part(Rewrite& r, const std::string& from, const std::string& wanted, const Registers& words,
                 const std::string& marks) {
    const std::string again = r.new_label(), done = r.new_label();
    const std::string is_a_part = r.make("pred", "setp.lt.u32", {wanted, std::to_string(4 * words.size())});
    const std::string byte = r.make("b32", "selp.b32", {wanted, "0", is_a_part});
    r.add("{}:", again);
    r.add("@{} bra {};", r.make("pred", "setp.eq.u32", {byte, "0"}), done);
    r.add("sub.u32 {0}, {0}, 1;", byte);
    const std::string value =
        r.make("b32", "ld.global.u8" + marks, {"[" + r.make("b64", "mad.wide.u32", {byte, "1", from}) + "]"});
    // A shift of 32 or more gives 0, and so does a negative one.
    for (int shift = 0; const std::string& word : words)
        r.add("or.b32 {0}, {0}, {1};", word,
              r.make("b32", "shl.b32", {value, r.scaled(byte, 8, std::to_string(std::exchange(shift, shift - 32)))}));
    r.add("bra {}; {}:", again, done);
}

void copy_one_piece(Rewrite& r) {
    const s64 bytes = r.operand(2).value;
    require(r.operand(2).kind == Operand::Kind::Integer && (bytes == 4 || bytes == 8 || bytes == 16));
    const std::string to = r.address_in(0), from = r.address_in(1);
    std::string wanted;
    if (r.instruction.operands.size() > (r.has("L2::cache_hint") ? 4U : 3U) &&
        (r.operand(3).kind != Operand::Kind::Integer || r.operand(3).value != bytes))
        wanted = r.is_a_predicate(3) ? r.make("b32", "selp.b32", {"0", std::to_string(bytes), r.text_of(3)})
                                     : r.make("b32", "mov.b32", {r.text_of(3)});
    const Registers words = load_global(r, from, bytes, wanted, "");
    r.add("st.shared.{}.{} [{}], {};", type_of(words), mark::in_flight, to, operand_of(words));
}

} // namespace

Registers new_words(Rewrite& r, s64 bytes) {
    Registers words(bytes / 4);
    for (std::string& word : words) word = r.make("b32", "mov.b32", {"0"});
    return words;
}

Registers load_global(Rewrite& r, const std::string& from, s64 bytes, const std::string& wanted,
                      const std::string& marks) {
    Registers words = new_words(r, bytes);
    const std::string guard =
        wanted.empty() ? "" : "@" + r.make("pred", "setp.ge.u32", {wanted, std::to_string(bytes)});
    r.add("{} ld.global.{}{} {}, [{}];", guard, type_of(words), marks, operand_of(words), from);
    if (!wanted.empty()) load_a_part(r, from, wanted, words, marks);
    return words;
}

void signal_bytes(Rewrite& r, const std::string& barrier, const std::string& bytes) {
    r.add("cp.async.{};", mark::signalled);
    change_barrier(r, barrier, negated(r, widened(r, bytes, bytes_shift)));
}

void lower_copy(Rewrite& r) {
    require(r.words.size() > 2 && r.words[1] == "async");
    if (r.has("prefetch")) return;
    if (r.has("bulk")) return lower_bulk_copy(r);
    if (!r.has("mbarrier")) return copy_one_piece(r);
    r.add("cp.async.{};", mark::signalled);
    const std::string barrier = r.shared_address_in(0);
    if (r.has("noinc"))
        change_barrier(r, barrier, "-1");
    else // it adds an arrival and then makes it, which leaves only its order
        r.add("red.release.cta.shared.add.u64 [{}], 0;", barrier);
}

void lower_mbarrier(Rewrite& r) {
    if (r.has("arrive") || r.has("arrive_drop")) return arrive(r);
    if (r.has("test_wait") || r.has("try_wait")) return test_phase(r);
    if (r.has("pending_count"))
        return r.add("cvt.u32.u64 {}, {};", r.text_of(0), field_of(r, r.text_of(1), 0, count_mask));
    if (r.has("inval")) return;
    const std::string barrier = r.shared_address_in(0);
    if (r.has("init"))
        return r.add("st.shared.b64 [{}], {};", barrier,
                     r.make("b64", "or.b64", {widened(r, r.text_of(1), 0), widened(r, r.text_of(1), expected_shift)}));
    require(r.has("expect_tx") || r.has("complete_tx"));
    const std::string bytes = widened(r, r.text_of(1), bytes_shift);
    change_barrier(r, barrier, r.has("expect_tx") ? bytes : negated(r, bytes));
}

} // namespace threadmap::ptx
