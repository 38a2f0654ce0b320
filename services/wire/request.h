#pragma once

#include <memory>

#include "framework/core/actor/message.h"
#include "framework/core/scheduler/clock.h"
#include "services/wire/envelope.h"

namespace skyloom::wire {

/// A player's id, which comes from the database.
enum class PlayerId : std::int64_t { none = 0 };

/// A client's unanswered request. It is attached to an empty `socket` message, which keeps passwords out of message
/// logs. It holds some of its connection's credit until it is destroyed. One thread at a time.
class Request : public Receipt {
public:
    Request(const Codec& codec, Envelope envelope, PlayerId player, std::unique_ptr<Receipt> credit)
        : codec_(codec), envelope_(std::move(envelope)), player_(player), credit_(std::move(credit)) {}

    static MessagePtr carry(std::unique_ptr<Request> request, Address gateway);

    const Codec& codec() const { return codec_; }
    const Envelope& envelope() const { return envelope_; }
    PlayerId player() const { return player_; }

    /// From here on, the client cannot be told that nothing ran.
    void mark_started() { started_ = true; }
    bool has_started() const { return started_; }
    /// For an answer that was sent some other way.
    void mark_answered() { answered_ = true; }

    /// Set only while the node keeps metrics of requests.
    std::optional<Nanoseconds> arrived_at;

    /// Both throw a `ValueError`, and leave the request unanswered, if the codec cannot carry the answer.
    void reply(std::string_view result);
    void refuse(std::string_view code, std::string_view message);
    /// `reply` in two steps, of which only the first throws. A refusal may still take the place of the second.
    void hold_reply(std::string result);
    void release_reply(bool is_unconfirmed);

protected:
    /// `result` is the value in `answer`, and empty if it alone does not give that answer again.
    virtual void send(std::string_view answer, std::string_view result) = 0;
    /// A subclass's destructor calls this, so that no client waits for a request whose service has ended. `code` is
    /// used if the request had not started.
    void answer_if_abandoned(std::string_view code = "unavailable") noexcept;

private:
    const Codec& codec_;
    Envelope envelope_;
    PlayerId player_;
    std::unique_ptr<Receipt> credit_;
    std::string held_result_;
    std::string held_answer_;
    bool started_ = false;
    bool answered_ = false;
};

}  // namespace skyloom::wire
