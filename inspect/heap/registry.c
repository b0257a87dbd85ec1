#include "inspect/heap/collector.h"

#include "inspect/heap/g1/g1.h"
#include "inspect/heap/shenandoah/shenandoah.h"
#include "inspect/heap/spaces/spaces.h"
#include "inspect/heap/zgc/zgc.h"

static const struct collector *const collectors[] = {
    &g1_collector,     &zgc_collector, &shenandoah_collector, &parallel_collector,
    &serial_collector, &cms_collector, &epsilon_collector,
};

const struct collector *collector_detect(const struct jvm *jvm)
{
    ARRAY_EACH(collector, collectors)
        if ((*collector)->detect(jvm))
            return *collector;
    return NULL;
}
