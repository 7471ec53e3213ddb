/* A section of ritz.h. */

/* ---- Copies of a matrix, and the labels of its unknowns ---- */

RITZ_API bool ritz_matrix_is_sparse(const ritz_matrix *a);
/* `values` has room for rows × columns numbers. */
RITZ_API ritz_status ritz_matrix_to_dense(const ritz_matrix *a, double *values);
/* `offsets` has room for rows + 1 numbers, and the other two for ritz_matrix_entries. Each row's indices
 * ascend. A dense matrix lists its zeros too. */
RITZ_API ritz_status ritz_matrix_to_csr(const ritz_matrix *a, int64_t *offsets, int32_t *indices,
                                        double *values);

/* Directions 1 to 3 are translations along x, y and z, and 4 to 6 rotations about them. Any other number is
 * the exporting program's own, and 0 is a direction that has none. */
typedef struct {
    int64_t node, direction;
} ritz_label;

/* One a row, valid as long as the matrix. Null unless its file or model names the unknowns. */
RITZ_API const ritz_label *ritz_matrix_labels(const ritz_matrix *a);

/* ---- Writing results, whole or not at all ---- */

/* Any bytes, whatever the ending; .gz compresses them. */
RITZ_API ritz_status ritz_text_write(const char *text, int64_t bytes, const char *path);
/* Fails as that would, but writes nothing. */
RITZ_API ritz_status ritz_check_text_output(const char *path);

typedef struct {
    const char *const *columns;    /* the title of each column of numbers */
    int key_count;                 /* columns of text before the numbers, which say what each row is */
    const char *const *key_titles; /* key_count */
    const char *const *keys;       /* rows × key_count */
} ritz_headings;

/* ritz_array_write with headings, which .csv and .tsv keep and the other formats leave out. */
RITZ_API ritz_status ritz_table_write(ritz_context *context, int64_t rows, int64_t columns,
                                      const double *values, const ritz_headings *headings, const char *path);

/* ---- Tables and graphs. Their names are UTF-8, and their members last until they are freed. ---- */

typedef struct {
    const ritz_matrix *matrix;       /* the complete rows of the chosen columns; sparse if the file is */
    const char *const *column_names; /* one for each of those: its title, or else its number in the file */
    const int64_t *row_numbers;      /* one for each of those; the file's first row of data is 1 */
    const char *row_title;           /* the title of the first column of text; null if there is none */
    const char *const *row_names;    /* that column's text in each of the matrix's rows; likewise */
    int64_t text_column_count;
    const char *const *text_columns; /* left out because they hold text; none if columns were chosen */
    int64_t gap_count;
    const int64_t *gap_rows; /* left out for a gap in a chosen column; counted as row_numbers are */
    int note_count;
    const char *const *notes; /* sentences on anything else that was left out or assumed */
} ritz_table;

/* Reads CSV, TSV or any matrix file. `columns` lists titles, numbers from 1 and ranges, as "1-64,weight";
 * null takes every column of numbers. `format` is as for ritz_matrix_read. */
RITZ_API ritz_status ritz_table_read(ritz_context *context, const char *path, const char *format,
                                     const char *columns, ritz_table **table);
RITZ_API void ritz_table_free(ritz_table *table);

typedef struct {
    /* Square. From an edge list it is symmetric and without self-loops, and an edge that is listed twice has
     * its largest weight. From any other file it is as written. */
    const ritz_matrix *matrix;
    const char *const *names; /* of each vertex, as the file has it; the rows of a matrix count from 1 */
    const int64_t *ids;       /* the same as numbers, ascending; null unless all are whole numbers */
    int note_count;
    const char *const *notes; /* sentences on anything that was left out or assumed */
} ritz_graph;

/* Reads an edge list, a METIS graph or any matrix file. `format` is as for ritz_matrix_read. */
RITZ_API ritz_status ritz_graph_read(ritz_context *context, const char *path, const char *format,
                                     ritz_graph **graph);
RITZ_API void ritz_graph_free(ritz_graph *graph);

/* ---- Natural frequencies and mode shapes: K x = (2πf)² M x ---- */

typedef enum { RITZ_ALONG_X, RITZ_ALONG_Y, RITZ_ALONG_Z, RITZ_DIRECTIONS } ritz_direction;

typedef struct {
    /* Its `count` gives the lowest modes; the default, 0, means up to 10. With `which` set to RITZ_INTERVAL,
     * `low` and `high` are a band in hertz, and one that starts at 0 holds the rigid-body modes whatever
     * their sign. */
    ritz_eig_options solver;
    /* Unknowns are labelled by the first of these that there is: `labels`, the .dof or .mapping file at
     * `labels_path`, the matrices' own labels, and such a file beside that of K. */
    const ritz_label *labels; /* one for each row of K */
    const char *labels_path;
    /* Unknowns to hold at zero: rows of K, and those that the file at `fixed_path` lists. */
    int64_t fixed_count;
    const int64_t *fixed;
    const char *fixed_path;
} ritz_modes_options;

typedef struct {
    const ritz_eig_result *eig; /* its vectors are the shapes, with zeros at the unknowns that are held */
    const double *frequencies;  /* in hertz; −√|λ| / 2π for a negative λ */
    int64_t rigid_body_modes;   /* how many values are zero to the digits that K has */
    int64_t first_rigid;        /* where those start; not 0 only if a value is truly negative */
    int64_t fixed_count;
    const ritz_label *labels; /* one for each row of the shapes; null if they are unknown */
    const double
        *participation; /* count × RITZ_DIRECTIONS: xᵀMr, for a unit translation r; null without labels */
    const double *effective_mass;       /* its square; likewise */
    double total_mass[RITZ_DIRECTIONS]; /* rᵀMr, which the effective masses of all modes add up to */
} ritz_modes_result;

RITZ_API ritz_modes_options ritz_modes_defaults(void);

/* If both matrices have labels, they are matched by them. Statuses and partial results are as for ritz_eig.
 */
RITZ_API ritz_status ritz_modes(ritz_context *context, const ritz_matrix *stiffness, const ritz_matrix *mass,
                                const ritz_modes_options *options, ritz_modes_result **result);
RITZ_API void ritz_modes_result_free(ritz_modes_result *result);
