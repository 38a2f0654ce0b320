#include "framework/core/log/logger.h"

#include "framework/core/actor/node.h"
#include "framework/core/actor/packed.h"
#include "framework/core/text/error.h"

namespace skyloom {

namespace {

/// Past this, the output is taken to be stuck, and lines are dropped.
constexpr std::size_t largest_log_backlog = std::size_t{64} << 20U;
/// A file is rotated between writes, so this is how far short of its limit it may end.
constexpr std::size_t largest_log_write = std::size_t{32} << 10U;

bool wants_json(const Settings& settings) {
    const std::string format = settings.text("log_format", "text");
    if (format != "text" && format != "json") {
        throw Error(R"(the config key "log_format" must be "text" or "json", not "{}")", format);
    }
    return format == "json";
}

LogFile::Rotation read_rotation(const Settings& settings) {
    return {.bytes = settings.integer("log_file_bytes", 0, 0, std::int64_t{1} << 40U),
            .files = settings.integer("log_files", 5, 1, 1000)};
}

}  // namespace

Logger::Logger(const std::string& path, const Settings& settings)
    : is_json_(wants_json(settings)),
      shows_time_(!path.empty()),
      file_(path, read_rotation(settings)),
      repeats_(settings.flag("log_fold", true)) {}

void Logger::start(Caller starter) {
    writer_ = node().executor().make_job_queue("log", 1);
    node().settings().set_state(&NodeState::log_format, is_json_ ? "json" : "text");
    report_started(starter);
}

void Logger::receive(MessagePtr& message) {
    if (message->type == MessageType::lua && message->bytes().starts_with(PackWriter().string("recent").bytes())) {
        PackReader arguments(message->bytes());
        arguments.string();
        answer_recent(message->caller(),
                      arguments.at_end() ? Address::none : static_cast<Address>(arguments.integer()));
    } else if (message->awaited) {
        throw Error("the logger answers no requests");
    } else if (message->type == MessageType::text) {
        take(read_log_line(*message, node().clock().wall_time()));
    } else if (message->type == MessageType::system) {
        writer_->post([this] { file_.reopen(); });
    } else if (message->type == MessageType::response && message->session == folding) {
        is_folding_ = false;
        report_floods();
    } else if (message->type == MessageType::response) {
        is_gathering_ = false;
    }
    if (repeats_.is_counting() && !std::exchange(is_folding_, true)) set_timer(LogRepeats::period, folding);
    if (is_gathering_ || unwritten_.empty()) return;
    // A single line is written at once. Lines that follow closely share one write, and one wake-up of the writer.
    hand_over();
    is_gathering_ = true;
    set_timer(Milliseconds(5), gathering);
}

void Logger::answer_recent(Caller caller, Address only) const {
    PackWriter writer;
    writer.begin_table();
    for (std::size_t level = 0; level < lines_by_level_.size(); ++level) {
        writer.string(name_of(static_cast<LogLevel>(level))).integer(lines_by_level_.at(level));
    }
    writer.end_table().integer(lost_lines_).begin_table();
    std::int64_t place = 0;
    for (const LogRepeats::Kind& kind : repeats_.kinds()) {
        const Address source = only != Address::none ? only : kind.source;
        if (kind.level < LogLevel::warn || !kind.tallies.contains(source)) continue;
        const LogRepeats::Tally& tally = kind.tallies.at(source);
        writer.integer(++place).begin_table().string("level").string(name_of(kind.level));
        writer.string("id").integer(kind.id).string("time").integer(tally.time.time_since_epoch() / Milliseconds(1));
        writer.string("service").string(to_text(source)).string("text").string(tally.text);
        writer.string("services").integer(static_cast<std::int64_t>(kind.tallies.size()));
        writer.string("count").integer(only != Address::none ? tally.total : kind.total).end_table();
    }
    reply(caller, writer.end_table().bytes());
}

void Logger::take(const LogLine& line) {
    ++lines_by_level_.at(static_cast<std::size_t>(line.level));
    if (!repeats_.admits(line)) return;
    if (backlog_ > largest_log_backlog) {
        ++lost_lines_;
        return;
    }
    if (backlog_ < largest_log_backlog / 2) report_losses();
    append(line);
}

void Logger::append(const LogLine& line) {
    if (is_json_) {
        append_as_json(unwritten_, line);
    } else {
        append_as_text(unwritten_, line, shows_time_);
    }
    ++unwritten_lines_;
    if (unwritten_.size() >= largest_log_write) hand_over();
}

void Logger::report_floods() {
    for (const LogRepeats::Flood& flood : repeats_.end_period()) {
        const std::string_view first_line = std::string_view(flood.last_text).substr(0, flood.last_text.find('\n'));
        const std::string text = fmt::format("repeated {} more times, last as: {}", flood.folded, first_line);
        if (backlog_ <= largest_log_backlog) append({node().clock().wall_time(), flood.source, flood.level, text});
    }
}

void Logger::report_losses() {
    const std::int64_t lost = lost_lines_;
    if (lost == reported_losses_) return;
    // The note may be lost too, but must not count as a lost line.
    --unwritten_lines_;
    const std::string text = fmt::format("the log has lost {} lines so far: its output was stuck or full", lost);
    reported_losses_ = lost;
    append({node().clock().wall_time(), address(), LogLevel::warn, text});
}

void Logger::stop() {
    if (!writer_) return;
    report_floods();
    report_losses();
    hand_over();
    writer_.reset();
}

void Logger::hand_over() {
    backlog_ += unwritten_.size();
    writer_->post([this, bytes = std::exchange(unwritten_, {}), lines = std::exchange(unwritten_lines_, 0)] {
        if (!file_.write(bytes)) lost_lines_ += lines;
        backlog_ -= bytes.size();
    });
}

}  // namespace skyloom
