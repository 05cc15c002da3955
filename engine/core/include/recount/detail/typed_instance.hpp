#pragma once

// Implements Instance for one machine.

#include <array>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <variant>

#include <recount/detail/event_types.hpp>
#include <recount/detail/prefetch.hpp>
#include <recount/detail/stepper.hpp>
#include <recount/detail/summary_codec.hpp>
#include <recount/report.hpp>

namespace recount::detail {

template <class Front>
concept HasRetally = requires(typename Front::Kind::Data& data, const Context& context) {
  Front::retally(data, context);
};

// The machine's `indexes`, with the type of the data erased.
template <class Front>
constexpr auto index_types = []<std::size_t... position>(std::index_sequence<position...>) {
  return std::array<IndexType, sizeof...(position)>{
      IndexType{.name = Front::indexes[position].name,
                .value =
                    [](const void* data) {
                      return Front::indexes[position].value(
                          *static_cast<const typename Front::Kind::Data*>(data));
                    },
                .is_unique = Front::indexes[position].is_unique}...};
}(std::make_index_sequence<Front::indexes.size()>());

// Holds a resource's typed data, summary and timers, and dispatches each event to the Stepper.
template <class Front>
class TypedInstance final : public Instance {
  using Layout = TableLayout<Front>;
  using Data = typename Front::Kind::Data;
  using Summary = SummaryOf<typename Front::Kind>;
  // An empty std::array would still take up a byte, whereas an empty tuple takes none.
  using Timers = std::conditional_t<Layout::timers.empty(), std::tuple<>,
                                    std::array<Timer, Layout::timers.size()>>;

 public:
  [[nodiscard]] std::unique_ptr<Instance> clone() const override {
    return std::make_unique<TypedInstance>(*this);
  }

  void restore_from(Instance&& other) override { *this = static_cast<TypedInstance&&>(other); }

  [[nodiscard]] bool same_as(const Instance& other) const override {
    const auto& typed = static_cast<const TypedInstance&>(other);
    return states == typed.states && timers_ == typed.timers_ && data_ == typed.data_;
  }

  void start(const Context& context) override {
    mp::mp_for_each<typename Layout::Initial>(
        [this]<class State>(const State&) { states |= Layout::template bit<State>; });
    restart_countdowns(states, context);
  }

  void sync_countdowns(const Context& context) override { restart_countdowns(0, context); }

  bool send(const StoredEvent& event, Decoder& decoder, const Context& context) override {
    return visit_type_at<typename Layout::Declared>(
        event.position, [&]<class Event>(std::type_identity<Event>) {
          if constexpr (ChildKind<Event>::value) {
            return false;
          } else {
            return step(decode_versioned<Event>(event.version, event.bytes, decoder), context);
          }
        });
  }

  bool send_child_update(std::size_t event, const ChildUpdate& update,
                         const Context& context) override {
    return visit_type_at<typename Layout::Declared>(
        event, [&]<class Event>(std::type_identity<Event>) {
          if constexpr (ChildKind<Event>::value) {
            const auto summary_of = [](const void* summary) {
              return static_cast<const typename Event::Summary*>(summary);
            };
            return step(Event{update.name, summary_of(update.before), summary_of(update.after),
                              update.created},
                        context);
          } else {
            return false;
          }
        });
  }

  bool fire(std::size_t timer, const Context& context) override {
    return visit_type_at<typename Layout::Timers>(
        timer, [&]<class Event>(std::type_identity<Event>) { return step(Event{}, context); });
  }

  void run_to_completion(const Context& context, const ParentSink* parents) override {
    if constexpr (Layout::template states_handling<Then> != 0) {
      constexpr int max_steps = 64;
      for (int steps = 0; step(Then{}, context); ++steps) {
        // If a timer caused this, the message is stored in a note, so it must not change.
        if (steps == max_steps) throw std::logic_error("its Then rows never settle");
      }
    }
    for_each_timer([this]<class Event>(Event, Timer& timer) {
      if constexpr (Deadline<Event>) {
        const bool wanted = (states & Layout::template states_handling<Event>) != 0;
        std::optional<Time> deadline;
        if (wanted) deadline = Event::deadline_of(data_);
        if (deadline != timer.deadline) timer = {.deadline = deadline};
      }
    });
    refresh_summary(parents);
  }

  void refresh_summary(const ParentSink* parents) override {
    if constexpr (!std::is_same_v<Summary, std::monostate>) {
      Summary other = compute_summary();
      if (other == summary_) return;
      std::swap(other, summary_);
      if (parents != nullptr) parents->notify(&other, &summary_);
    }
  }

  void retally(const Context& context) override {
    if constexpr (HasRetally<Front>) Front::retally(data_, context);
  }

  [[gnu::flatten]] void prefetch_heap() const override {
    HeapPrefetcher()(data_);
    prefetch_bytes(entries.span().data(), entries.span().size_bytes());
  }

  void report(Report& report) const override { Front::report(data_, report); }
  [[nodiscard]] const void* data() const override { return &data_; }
  [[nodiscard]] const void* summary() const override { return &summary_; }
  void save_data(Encoder& encoder) const override { encoder(data_); }
  void load_data(std::uint32_t version, std::string_view bytes, Decoder& decoder) override {
    data_ = decode_versioned<Data>(version, bytes, decoder);
  }
  void save_summary(Encoder& encoder) const override {
    if constexpr (StorableSummary<Summary>) save_value(encoder, summary_);
  }
  void load_summary(std::string_view bytes, Decoder& decoder) override {
    if constexpr (StorableSummary<Summary>) {
      decoder.reader = journal::ByteReader(bytes);
      summary_ = load_value<Summary>(decoder);
      decoder.reader.expect_end();
    }
  }
  [[nodiscard]] bool has_current_summary() const override {
    if constexpr (!std::is_same_v<Summary, std::monostate>) return compute_summary() == summary_;
    return true;
  }
  [[nodiscard]] bool has_same_summary(const Instance& other) const override {
    return summary_ == static_cast<const TypedInstance&>(other).summary_;
  }
  [[nodiscard]] std::span<Timer> timers() override {
    if constexpr (!Layout::timers.empty()) return timers_;
    return {};
  }

 private:
  // Calls `visit` with the type at that position of the list.
  template <class List>
  static bool visit_type_at(std::size_t position, auto visit) {
    if constexpr (mp::mp_empty<List>::value) {
      return false;
    } else {
      return mp::mp_with_index<mp::mp_size<List>>(position, [&](auto index) {
        return visit(std::type_identity<mp::mp_at<List, decltype(index)>>{});
      });
    }
  }

  void for_each_timer(auto visit) {
    mp::mp_for_each<typename Layout::Timers>([&]<class Event>(Event event) {
      visit(event, std::get<mp::mp_find<typename Layout::Timers, Event>::value>(timers_));
    });
  }

  template <class Event>
  bool step(const Event& event, const Context& context) {
    const auto [taken, entered] = Stepper<Front>::step(states, data_, event, context);
    if (entered != 0) restart_countdowns(entered, context);
    return taken;
  }

  // Stops each `After` timer that no current state has a row for. Starts the others if they are not
  // running, or if one of their states is in `entered`.
  void restart_countdowns(StateSet entered, const Context& context) {
    for_each_timer([&]<class Event>(Event, Timer& timer) {
      if constexpr (Countdown<Event>) {
        const StateSet states_handling = states & Layout::template states_handling<Event>;
        if (states_handling == 0) {
          timer = {};
        } else if ((states_handling & entered) != 0 || !timer.deadline) {
          const Time start = UptimeCountdown<Event> ? context.uptime_start() : context.now();
          timer = {.deadline = later_by(start, Event::delay_of(data_))};
        }
      }
    });
  }

  [[nodiscard]] Summary compute_summary() const {
    if constexpr (requires { Front::summary(data_); }) {
      return Front::summary(data_);
    } else {
      return Front::summary(data_, States(Layout::states, states));
    }
  }

  Data data_{};
  [[no_unique_address]] Summary summary_{};
  [[no_unique_address]] Timers timers_{};
};

}  // namespace recount::detail
