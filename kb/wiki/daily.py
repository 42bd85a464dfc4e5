from kb.wiki.base import WikiBase


class DailyLoop(WikiBase):
    pass
