const char *old = "a​b";
int is_ad​min = 0; // → a visible arrow
/* ‮ */ int level = 1;
