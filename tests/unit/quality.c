#include "tests/unit/unit.h"

#include "output/quality_text.h"
#include "pipeline/ledger.h"

static void take(struct ledger *ledger, uint8_t cause, struct observation observation)
{
    struct sample sample = {.header.time = 2, .cause = cause, .weight = 1, .amount = 1};

    ledger_take_sample(ledger, &sample, &(struct sighting){.is_selected = true, .whole = observation});
}

TEST(each_event_has_its_own_counts)
{
    struct profile profile = {.facts.events = {{event_named("exception"), event_named("alloc")}, 2}};
    const struct profile_facts *facts = &profile.facts;
    struct ledger ledger;

    ledger_init(&ledger, &profile, &(struct selection){0});
    ledger_start(&ledger, 1, 0);
    take(&ledger, CAUSE_ALLOCATION, (struct observation){.is_approximate = true});
    take(&ledger, CAUSE_ALLOCATION, (struct observation){.is_approximate = true});
    take(&ledger, CAUSE_ALLOCATION, (struct observation){0});
    take(&ledger, CAUSE_EXCEPTION, (struct observation){.broken_reason = "truncated"});
    take(&ledger, CAUSE_EXCEPTION, (struct observation){.has_coarse_leaf = true});
    profile.facts.quality.lost = 7;

    assert_text(quality_describe(facts, 0, TOPIC_COUNTS),
                "2 samples, 1 whole, 1 broken (truncated 1), 7 lost among all events");
    assert_text(quality_describe(facts, 0, TOPIC_INFERRED),
                "1 exception samples (50.0%) have an inferred leaf");
    assert_text(quality_describe(facts, 0, TOPIC_APPROXIMATE), "");
    assert_text(quality_describe(facts, 1, TOPIC_COUNTS),
                "3 samples, 3 whole, 0 broken, 7 lost among all events");
    assert_int_equal(facts->quality.events[1].approximate, 2);
    assert_text(quality_describe_total(facts), "5 samples, 4 whole, 1 broken (truncated 1), 7 lost");
    ledger_free(&ledger);
    profile_free(&profile);
}

RUN(cmocka_unit_test(each_event_has_its_own_counts))
