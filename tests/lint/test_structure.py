"""The structure check must refuse what it is there to refuse."""

import pytest

from lint.structure import breaches


@pytest.mark.parametrize(
    "path, line",
    [
        ("symbols/base/a.c", '#include "symbols/layout.h"'),
        ("inspect/vm/a.c", '#include "inspect/heap/collector.h"'),
        ("inspect/heap/g1/a.c", '#include "inspect/capture.h"'),
        ("inspect/model/a.c", '#include "inspect/target/target.h"'),
        ("ui/tui/a.c", '#include "inspect/vm/jvm.h"'),
        ("ui/report/a.c", '#include "ui/tui/theme.h"'),
        ("cmd/a.c", '#include "command.h"'),
        ("ui/tui/a.c", '#include "ui/tui/../../cmd/command.h"'),
        ("inspect/heap/a.c", "if (jvm->feature >= 21)"),
        ("inspect/heap/a.c", "if (17 < jvm->feature)"),
        ("cmd/a.c", "switch (jvm.feature) {"),
    ],
)
def test_refuses(path, line):
    assert len(list(breaches(path, line))) == 1


@pytest.mark.parametrize(
    "path, line",
    [
        ("inspect/heap/g1/a.c", '#include "inspect/vm/jvm.h"'),
        ("ui/tui/a.c", '#include "ui/report/report.h"'),
        ("inspect/vm/identity.c", "if (jvm->feature >= 21)"),
        ("cmd/a.c", 'printf("%u", jvm->feature);'),
    ],
)
def test_accepts(path, line):
    assert list(breaches(path, line)) == []
