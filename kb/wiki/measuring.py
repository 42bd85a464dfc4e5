from kb.wiki.base import WikiBase


class Measuring(WikiBase):
    pass
