from kb.wiki.base import WikiBase


class Editing(WikiBase):
    pass
