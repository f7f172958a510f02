"""What every part of the session file has in common."""

import json
from datetime import datetime

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    def as_json(self) -> bytes:
        try:
            return self.model_dump_json().encode()
        except ValueError:  # a file's name may have bytes that are not UTF-8, and they become "?"
            text = json.dumps(self.model_dump(), ensure_ascii=False, default=datetime.isoformat)
            return text.encode(errors="replace")
