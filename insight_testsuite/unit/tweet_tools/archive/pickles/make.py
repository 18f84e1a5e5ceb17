"""Write pandas-VERSION.pickle here: one invented frame of each kind of column that we read.

Run it under each pandas whose layout differs. The tests compare what loads with EXPECTED.
"""

import pickle
from datetime import datetime, timedelta, timezone
from pathlib import Path

NOON = datetime(2021, 3, 4, 12, tzinfo=timezone.utc)
EXPECTED = {
    "text": ["é", None, "c"],
    "string": ["é", None, "c"],
    "int": [2**62 + 1, 2, 3],
    "small": [1, 2, 3],
    "float": [1.5, None, 3.0],
    "masked": [2**62 + 1, None, 3],
    "bool": [True, False, True],
    "boolean": [True, None, False],
    "list": [[{"type": "quoted", "id": "1"}], None, ["2"]],
    "naive": [NOON, None, NOON],
    "aware": [NOON, None, NOON],
    "zoned": [NOON, None, NOON],
    "offset": [NOON, None, NOON],
    "boxed": [7, None, NOON],
    "dated": [NOON, None, "x"],
    "other_int": [4, 5, 6],
}

if __name__ == "__main__":
    import numpy
    import pandas

    nan = float("nan")
    times = pandas.Series(pandas.to_datetime(EXPECTED["aware"], utc=True))
    frame = pandas.DataFrame(
        {
            "text": ["é", nan, "c"],
            "string": pandas.array(EXPECTED["string"], "string"),
            "int": EXPECTED["int"],
            "small": numpy.array(EXPECTED["small"], "uint8"),
            "float": EXPECTED["float"],
            "masked": pandas.array(EXPECTED["masked"], "Int64"),
            "bool": EXPECTED["bool"],
            "boolean": pandas.array(EXPECTED["boolean"], "boolean"),
            "list": [EXPECTED["list"][0], nan, numpy.array(["2"], object)],
            "naive": times.dt.tz_localize(None),
            "aware": times,
            "zoned": times.dt.tz_convert("Asia/Tokyo"),
            "offset": times.dt.tz_convert(timezone(timedelta(hours=2))),
            "boxed": pandas.Series([numpy.int64(7), pandas.NA, times[0]], dtype=object),
            "dated": [NOON.astimezone(timezone(timedelta(hours=2))), pandas.NaT, "x"],
            "other_int": EXPECTED["other_int"],
        }
    )
    frames = {"whole": frame, "reversed": frame.iloc[[2, 1, 0]], "sliced": frame[1:].copy(False)}
    path = Path(__file__).with_name(f"pandas-{pandas.__version__}.pickle")
    path.write_bytes(pickle.dumps(frames, 4))
