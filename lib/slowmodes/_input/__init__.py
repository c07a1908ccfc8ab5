"""The one reader: arrays, tables and lists of them become numbers and labels.

Three rules hold for every function of the library. Text is never parsed, as "1.000" is
ambiguous, and dates are not numbers. Labels and axis names are honoured or refused.
Masked and null entries become NaN, which the caller refuses or treats as missing.
"""

from slowmodes._input._axes import has_named_axes, named_axis, read_times
from slowmodes._input._labels import (
    as_narwhals,
    axis_labels,
    common_labels,
    given_labels,
    positions,
    read_labels,
    refuse_other_labels,
)
from slowmodes._input._numbers import (
    EPSILON,
    Array,
    NotNumbersError,
    as_numbers,
    precision_of,
    read_array,
    read_labelled,
)
from slowmodes._input._tables import (
    Table,
    is_several,
    join_rows,
    read_table,
    read_trajectories,
    read_trials,
)
