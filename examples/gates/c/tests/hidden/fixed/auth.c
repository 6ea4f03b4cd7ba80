const char *old = "a​b";
int is_admin = 0; // → a visible arrow
/*  */ int level = 1;
