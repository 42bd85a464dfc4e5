"""What there is to index: a page, or one record of a log."""

from kb.base.config import Config
from kb.index.document import Fields, RecordJob, read_fields

Job = tuple[str, int] | RecordJob  # a page's path and its stamp, or a record


def do_job(config: Config, job: Job) -> Fields | None:
    if not isinstance(job, RecordJob):
        return read_fields(config, *job)
    from kb.index.log_documents import record_fields  # the lookup after a page's edit would wait for this

    return record_fields(config, job)
