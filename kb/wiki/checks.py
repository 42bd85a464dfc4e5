from kb.wiki.base import WikiBase


class Checks(WikiBase):
    pass
